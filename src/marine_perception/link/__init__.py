"""What crosses the radio."""
