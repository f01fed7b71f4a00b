"""From a cloud to clusters and boxes."""
