"""Computers in network namespaces of their own, joined by a radio that the tests control."""
