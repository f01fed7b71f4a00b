"""Files: recordings and parameters in, results out."""
