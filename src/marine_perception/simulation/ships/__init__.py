"""Scenes of ships, and labelled scans of them."""

from marine_perception.simulation.ships.scans import TEST_SEEDS, VALIDATION_SEEDS, VIEWS, ship_scan

__all__ = ["TEST_SEEDS", "VALIDATION_SEEDS", "VIEWS", "ship_scan"]
