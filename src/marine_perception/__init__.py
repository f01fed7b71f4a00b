"""Cooperative LiDAR perception for unmanned surface vessels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marine_perception.fleet import Fleet, Vessel
    from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
    from marine_perception.segment.dbscan import dbscan
    from marine_perception.settings import Settings

__version__ = "0.2.0"
__all__ = ["Fix", "Fleet", "ImuSample", "Scan", "Settings", "StaticTransform", "Vessel", "dbscan"]

_MODULES = {
    "Fix": "readings",
    "Fleet": "fleet",
    "ImuSample": "readings",
    "Scan": "readings",
    "Settings": "settings",
    "StaticTransform": "readings",
    "Vessel": "fleet",
    "dbscan": "segment.dbscan",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that importing the package loads neither NumPy nor Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
