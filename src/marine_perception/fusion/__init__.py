"""One view from several."""
