"""Stone Soup's global nearest-neighbour tracker, with a constant-velocity Kalman filter."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import KalmanUpdater

from marine_perception.arrays import Array

CHOICES = {
    "process_noise": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "sigma_m": (0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0),
    "gate": (2.0, 3.0, 4.0, 6.0, 9.0, 14.0),
    "hits_to_confirm": (2, 3, 4, 6, 8, 12),
    "misses_to_drop_tentative": (1, 2, 3, 5),
    "misses_to_drop": (1, 2, 3, 5, 8, 12, 20),
    "start_sigma_m_s": (2.0, 5.0, 10.0, 20.0),
}


@dataclass(frozen=True)
class Tuning:
    """The defaults are the best that `--tune` has found among `CHOICES`."""

    process_noise: float = 0.01
    sigma_m: float = 0.5
    gate: float = 6.0
    hits_to_confirm: int = 6
    misses_to_drop_tentative: int = 1
    misses_to_drop: int = 2
    start_sigma_m_s: float = 10.0


def build(tuning: Tuning) -> MultiTargetTracker:
    sensor = LinearGaussian(4, (0, 2), np.eye(2) * tuning.sigma_m**2)
    predictor = KalmanPredictor(CombinedLinearGaussianTransitionModel([ConstantVelocity(tuning.process_noise)] * 2))
    updater = KalmanUpdater(sensor)
    associator = GNNWith2DAssignment(DistanceHypothesiser(predictor, updater, Mahalanobis(), tuning.gate))
    initiator = MultiMeasurementInitiator(
        prior_state=GaussianState(np.zeros(4), np.diag([0, tuning.start_sigma_m_s**2] * 2)),
        measurement_model=sensor,
        deleter=UpdateTimeStepsDeleter(tuning.misses_to_drop_tentative),
        data_associator=associator,
        updater=updater,
        min_points=tuning.hits_to_confirm,
    )
    deleter = UpdateTimeStepsDeleter(tuning.misses_to_drop)
    return MultiTargetTracker(initiator, deleter, detector=None, data_associator=associator, updater=updater)


def track(tuning: Tuning, times_s: list[float], detections: list[Array]) -> list[Array]:
    """The confirmed tracks' positions after each scan."""
    tracker, positions = build(tuning), []
    for time_s, found in zip(times_s, detections, strict=True):
        now = datetime(2000, 1, 1) + timedelta(seconds=time_s)
        _, tracks = tracker.update_tracker(now, {Detection(xy, timestamp=now) for xy in found})
        positions.append(np.array([each.state_vector[[0, 2], 0] for each in tracks], float).reshape(-1, 2))
    return positions
