"""Training of the buoy segmenter."""
