"""Which cluster is a fleet member."""
