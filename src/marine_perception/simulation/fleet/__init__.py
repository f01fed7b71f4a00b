"""Scenes of cooperating ships, after those of S2S-sim."""
