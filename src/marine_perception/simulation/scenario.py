"""The conditions of an outing. Everything else about it follows from its seed."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marine_perception.errors import SettingsError
from marine_perception.simulation.lidar import LIDARS
from marine_perception.weather import Weather

FIRST_SCORING_SEED = 1_000_000
"""Seeds below this are for training and tuning; the others are for scoring."""
CLEAR = Weather()

CHOICES: dict[str, tuple[Any, ...]] = {
    "sea_state": (0, 1, 2, 3),
    "place": ("open", "harbour", "bridge"),
    "gnss": ("rtk", "plain"),
    "water": ("none", "foam", "carpet"),
}
BOUNDS = {
    "seed": (0, 2**63),
    "duration_s": (3, 120),
    "distance_m": (10, 150),
    "imu_hz": (2, 200),
    "objects": (0, 40),
}
FAULTS = {
    "hidden_partner": "A barge hides the partner, and a look-alike sails at the partner's range",
    "decoy": "A look-alike dinghy sails beside the partner",
    "gnss_jump": "One vessel's fixes jump by 10 m, with no change in their covariance",
    "bad_compass": "The partner's compass is 30 degrees off",
    "clock_offset": "The partner's clock is 37 s off",
    "mixed_lidars": "A VLP-16 and an OS1-64",
    "slow_imu": "IMUs report at 4 Hz",
    "distant_partner": "The vessels are 100 m apart",
    "no_intensity": "The clouds have no intensity",
}
_NAMES = ("usv_a", "usv_b", "alpha", "bravo", "boat1", "boat2", "tern", "skua", "survey_7", "wamv")


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    duration_s: float = 20.0
    sea_state: int = 2
    place: str = "open"
    """`bridge` is a harbour with a bridge overhead."""
    gnss: str = "rtk"
    water: str = "foam"
    """What the surface returns: nothing; scattered points and patches of foam; or those and a dense near carpet."""
    intensity: bool = True
    vessels: tuple[str, ...] = ("usv_a", "usv_b")
    """In a fault, the partner is the second."""
    lidars: tuple[str, ...] = ("VLP-16",)
    """Dealt out to the vessels in turn."""
    distance_m: float = 25.0
    """From the first vessel to each other one, halfway through."""
    imu_hz: float = 50.0
    objects: int = 20
    """Besides the fleet, the harbour and what a fault adds."""
    fault: str = ""
    weather: Weather = CLEAR

    def __post_init__(self) -> None:
        for name, (low, high) in BOUNDS.items():
            if not low <= getattr(self, name) <= high:
                raise SettingsError(f"{name} must be from {low} to {high}, not {getattr(self, name)}")
        given = [(name, getattr(self, name), choices) for name, choices in CHOICES.items()]
        given += [("lidar", lidar, tuple(LIDARS)) for lidar in self.lidars or ("",)]
        given += [("fault", self.fault, tuple(FAULTS))] if self.fault else []
        for name, value, choices in given:
            if value not in choices:
                raise SettingsError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
        self._check_vessels()

    def _check_vessels(self) -> None:
        if not 1 <= len(set(self.vessels)) == len(self.vessels) <= 5:
            raise SettingsError("an outing has one to five vessels, each with a name of its own")
        if self.fault and len(self.vessels) < 2:
            raise SettingsError(f"the fault {self.fault} needs two vessels")
        for name in self.vessels:
            if not (name.isascii() and name.isidentifier()):
                raise SettingsError(f"{name!r} is no ROS name: use letters, digits and _, with no digit first")

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that changing one condition leaves the rest of the outing alike."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def with_fault_conditions(self) -> "Scenario":
        """The scenario with the conditions that its fault implies."""
        implied: dict[str, dict[str, Any]] = {
            "hidden_partner": {"distance_m": min(max(self.distance_m, 28.0), 45.0)},
            "mixed_lidars": {"lidars": ("VLP-16", "OS1-64")},
            "slow_imu": {"imu_hz": 4.0},
            "distant_partner": {"distance_m": 100.0},
            "no_intensity": {"intensity": False},
        }
        return replace(self, **implied.get(self.fault, {}))


def varied_scenario(seed: int, **fixed: Any) -> Scenario:
    """A scenario with every condition drawn from the seed, except those given. It has no fault unless given one."""
    rng = Scenario(seed).rng("conditions")

    def pick(options: Any, *weights: float) -> Any:
        return list(options)[rng.choice(len(weights), p=np.divide(weights, sum(weights)))]

    place = pick(CHOICES["place"], 13, 5, 2)
    first, second = (pick(LIDARS, 24, 4, 3, 4, 4, 1) for _ in range(2))
    drawn = Scenario(
        seed=seed,
        sea_state=pick(range(4), 1, 3, 6, 3) if place == "open" else pick(range(3), 1, 3, 2),
        place=place,
        gnss=pick(CHOICES["gnss"], 3, 1) if place == "open" else pick(CHOICES["gnss"], 1, 1),
        water=pick(CHOICES["water"], 1, 6, 2) if place == "open" else pick(CHOICES["water"], 1, 2, 3),
        intensity=pick((True, False), 3, 1),
        vessels=tuple(rng.choice(_NAMES, 2, replace=False).tolist()),
        lidars=(first, pick((first, second), 3, 1)),
        distance_m=round(10 * 8 ** rng.beta(1.6, 1.9), 1),
        imu_hz=pick((20.0, 50.0, 100.0), 1, 3, 1),
        objects=int(rng.integers(15, 26)),
    )
    return replace(drawn, **fixed)
