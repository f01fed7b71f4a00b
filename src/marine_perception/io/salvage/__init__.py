"""Reads what is whole in a recording that was cut short or damaged, with no help from its index."""
