"""Methods and models."""

from dataclasses import dataclass

from marine_perception.settings.declaration import setting


@dataclass(frozen=True)
class Perception:
    method: str = setting("default", "`paper` is the dual-USV paper's method", choices=("default", "paper"))
    headroom_m: float = setting(
        1.0, "Free height that the vessel needs above its LiDAR; what hangs higher is no obstacle", bounds=(0, 100)
    )
    scale: float = setting(
        1.0, "How many times larger the surroundings are than a USV's; gaps and gates grow by it", bounds=(1, 20)
    )
    judge_tracks: bool = setting(True, "Let the track classifier decide what is reported; else summed evidence does")
    track_model: str = setting("", "A track classifier's ONNX file to use in place of the shipped one", path=True)
    water_model: str = setting("", "A water classifier's ONNX file to use in place of the shipped one", path=True)


@dataclass(frozen=True)
class Paper:
    """The paper does not give its DBSCAN settings."""

    eps_m: float = setting(3.0, "DBSCAN's radius in the paper's method", bounds=(0.05, 50))
    min_points: int = setting(2, "DBSCAN's MinPts in the paper's method", bounds=(1, 1000))


@dataclass(frozen=True)
class Partner:
    templates: tuple[str, ...] = setting((), "Template files of partners, from `templates` or a run", path=True)
    model: str = setting("", "An MGNN-DANet ONNX file to use in place of the shipped one", path=True)


@dataclass(frozen=True)
class ShipDetection:
    view: str = setting(
        "usv",
        "Which shipped Ship Detector and water classifier run: for a low LiDAR, or a ship's",
        choices=("usv", "ship"),
    )
    model: str = setting("", "A Ship Detector's ONNX file to use in place of the shipped one", path=True)
    provider: str = setting("cpu", "Where ONNX Runtime is asked to run it", choices=("cpu", "cuda", "tensorrt"))


@dataclass(frozen=True)
class Buoys:
    model: str = setting("", "A buoy segmenter's ONNX file to use in place of the shipped one", path=True)
