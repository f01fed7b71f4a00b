"""Obstacles over time."""
