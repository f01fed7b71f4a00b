"""Cooperative LiDAR perception for unmanned surface vessels."""

__version__ = "0.1.0"
