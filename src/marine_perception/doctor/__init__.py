"""Checks a vessel's inputs and set-up. A bag and a live graph each fill an `Observation`, and the checks read that."""
