"""Checks of options that several commands share."""

from importlib.util import find_spec
from pathlib import Path

from marine_perception.errors import InputError, SetupError


def check_range(option: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{option} must be from {lowest} to {highest}, not {value}")


def check_free_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is no empty folder; choose another")


def check_plot(path: Path | None) -> None:
    if path and (path.exists() or path.suffix != ".png" or not path.parent.is_dir()):
        raise InputError(f"--plot needs a .png file that does not exist yet, in a folder that does; not {path}")
    if path and not find_spec("matplotlib"):
        raise SetupError("--plot needs matplotlib: pip install matplotlib")
