"""Seas, shapes, sensors and scenes, with truth."""
