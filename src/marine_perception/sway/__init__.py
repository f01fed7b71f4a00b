"""The vessel's true attitude, and where its partners' views belong."""
