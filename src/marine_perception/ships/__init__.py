"""The Ship Detector on the vessel."""
