"""Outings among many buoys and their look-alikes, for the buoy segmenter."""
