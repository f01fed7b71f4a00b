"""Where the shipped presets, models and demo scene are, in each kind of install."""

from pathlib import Path

from marine_perception.errors import SetupError

_PACKAGE = Path(__file__).parent


def resource(relative: str) -> Path:
    """The shipped file or folder at `relative` to the repository's root, such as `params/paper.yaml`."""
    wheel, checkout = _PACKAGE / "_data", _PACKAGE.resolve().parents[1]
    colcon = [prefix / "share" / "marine_perception" for prefix in _PACKAGE.parents[2:5]]
    for root in (wheel, checkout, *colcon):
        if (root / relative).exists():
            return root / relative
    raise SetupError(f"this installation lacks {relative}; install marine-perception again")
