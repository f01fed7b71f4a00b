"""Estimates a vessel's LiDAR mounting, delay and hull mask from a recording, each with the error that it may have."""
