"""From what the drivers give to a level cloud without hull or water."""
