"""Training of the Ship Detector and its peers."""
