"""The buoy segmenter on the vessel."""
