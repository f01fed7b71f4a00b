"""Failures whose message is meant for the user."""


class MarinePerceptionError(Exception):
    """A failure that the user can mend. The message names the cause."""


class InputError(MarinePerceptionError):
    """A recording, scan or data file cannot be used."""


class SettingsError(MarinePerceptionError):
    """A parameter or a parameter file is wrong."""


class SetupError(MarinePerceptionError):
    """The installation lacks something that the job needs."""
