"""The vessel's motion over a whole passage, smoothed from gyros, accelerometers and GNSS.

An IMU's own roll and pitch are off by a degree or so, which no average removes, and so would be a mounting measured
against them. Gravity is better, but an accelerometer's bias still looks like a tilt. Turns tell the two apart, since
the gyros then show the vertical. The smoother's covariance says how far this passage did so.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.calibration.least_squares import LeastSquares
from marine_perception.calibration.passage import Passage
from marine_perception.errors import InputError
from marine_perception.geometry import LocalPlane
from marine_perception.ingest.imu import GRAVITY, world_from_imu_world
from marine_perception.ingest.mountings import IDENTITY
from marine_perception.ingest.navigation import fix_sigma_m
from marine_perception.settings import Navigation

_STEP_S, _STEPS = 0.01, 20
_KNOT_S = _STEP_S * _STEPS
_GRAVITY = np.array([0.0, 0.0, -GRAVITY])
_PER_KNOT = {"angle": 3, "velocity": 3, "position": 3, "gyro_bias": 3, "force_bias": 3, "drift": 2}
_CONSTANT = {"attitude_error": 3, "fix_delay": 1, "lever": 2}
_PRIORS: dict[str, Array | float] = {
    "gyro_bias": 0.01,
    "force_bias": 0.08,
    "drift": 0.01,
    "attitude_error": np.radians([1.0, 1.0, 7.0]),
    "fix_delay": 0.1,
    "lever": 0.3,
}
_WALKS = {"gyro_bias": 1.5e-4, "force_bias": 2.5e-3}
"""Per root second. With the priors, these describe a low-cost IMU."""
_ATTITUDE_SIGMA = np.radians([15.0, 15.0, 50.0])
"""At one knot. The IMU's attitude errs alike for many knots, so each counts for little."""
_WORST_MISFIT = 4.0


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Times are seconds from `start_ns`. The world is east, north, up, with the IMU's mean height as zero."""

    start_ns: int
    time_s: Array
    pose: CubicSpline
    """Position of `base_link`, then the rows of `world_from_base`."""
    tilt_sigma: float
    """Of the mean attitude, as is the next."""
    heading_sigma: float
    drift_m: float | None
    """How fast the GNSS wanders, per root second; None with no GNSS."""

    def at(self, time_s: Array) -> tuple[Array, Array]:
        pose = self.pose(time_s)
        return pose[:, :3], pose[:, 3:].reshape(-1, 3, 3)

    def speed(self, time_s: Array) -> Array:
        """Over two seconds, so that rocking is no speed."""
        first, last = (np.clip(time_s + step_s, self.time_s[0], self.time_s[-1]) for step_s in (-1.0, 1.0))
        return np.linalg.norm((self.pose(last) - self.pose(first))[:, :2], axis=1) / 2 * (self.drift_m is not None)


def smooth(passage: Passage, navigation: Navigation) -> Trajectory:
    smoother = _Smoother(passage, navigation)
    for _ in range(4):
        problem = smoother.improve()
    if not problem.misfit < _WORST_MISFIT:
        raise InputError("the gyros, accelerometers and GNSS contradict each other; `doctor` may say why")
    return smoother.trajectory(problem)


class _Smoother:
    """Gauss-Newton over knots 0.2 s apart, with the IMU preintegrated between them."""

    def __init__(self, passage: Passage, navigation: Navigation) -> None:
        self._start_ns, self._mount = passage.imu[0].stamp_ns, passage.imu_mount
        time_s = np.array([sample.stamp_ns - self._start_ns for sample in passage.imu]) / 1e9
        self._knots_s = np.arange(int(time_s[-1] / _KNOT_S) + 1) * _KNOT_S
        to_base = self._mount.rotation.T
        self._rate, self._rate_noise = self._resample(time_s, [s.angular_velocity for s in passage.imu] @ to_base)
        self._force, self._force_noise = self._resample(time_s, [s.acceleration for s in passage.imu] @ to_base)
        quats = np.array([passage.imu[index].quat_xyzw for index in np.searchsorted(time_s, self._knots_s - 1e-6)])
        self._measured = world_from_imu_world(navigation) @ Rotation.from_quat(quats).as_matrix() @ to_base
        if np.median(self._measured[:, 2, 2]) < 0.7 or not 0.8 < self._force[..., 2].mean() / GRAVITY < 1.2:
            raise InputError("by the IMU, the vessel is not upright under 1 g; `doctor` says what to mend")
        self._turn = self._measured.copy()
        self._allot_unknowns()
        self._read_fixes(passage)

    def _allot_unknowns(self) -> None:
        count, width = len(self._knots_s), sum(_PER_KNOT.values())
        knots = np.split(np.arange(count * width).reshape(count, width), np.cumsum([*_PER_KNOT.values()])[:-1], axis=1)
        rest = count * width + np.arange(sum(_CONSTANT.values()))[None]
        constants = np.split(rest, np.cumsum([*_CONSTANT.values()])[:-1], axis=1)
        self._at = dict(zip((*_PER_KNOT, *_CONSTANT), (*knots, *constants), strict=True))
        self._x = np.zeros(rest.max() + 1)

    def _resample(self, time_s: Array, values: Array) -> tuple[Array, float]:
        """The mean over each step, as (intervals, steps, 3); and the noise that a knot's integral gathers."""
        edges_s = np.arange((len(self._knots_s) - 1) * _STEPS + 1) * _STEP_S
        integral = CubicSpline(time_s, cumulative_trapezoid(values, time_s, axis=0, initial=0))(edges_s)
        scatter = np.median(np.abs(np.diff(values, 3, axis=0))) / 0.6745 / np.sqrt(20)
        noise = float(scatter * np.sqrt(np.mean(np.diff(time_s)) * _KNOT_S))
        return np.diff(integral, axis=0).reshape(-1, _STEPS, 3) / _STEP_S, noise

    def _read_fixes(self, passage: Passage) -> None:
        by_time = {(fix.stamp_ns - self._start_ns) / 1e9: fix for fix in passage.fixes}
        times = sorted(time_s for time_s in by_time if 0 <= time_s <= self._knots_s[-1])
        self._fix_s, self._fix_sigma_m = np.array(times), None
        if len(times) < 0.5 * self._knots_s[-1]:
            return
        fixes = [by_time[time_s] for time_s in times]
        plane = LocalPlane(fixes[0].latitude, fixes[0].longitude)
        steps = np.diff([plane.follow(fix.latitude, fix.longitude) for fix in fixes], axis=0)
        spans_s = np.diff(times)[:, None]
        usual = median_filter(steps / spans_s, (5, 1)) * spans_s
        jumped = np.linalg.norm(steps - usual, axis=1, keepdims=True) > 1.0 + spans_s**2
        self._fix_xy = np.cumsum(np.vstack([(0, 0), np.where(jumped, usual, steps)]), axis=0)
        self._fix_sigma_m = float(np.median([fix_sigma_m(fix) for fix in fixes]))
        antenna = passage.mountings.antenna(fixes[0].frame_id) or IDENTITY
        self._lever_m = antenna.translation_m - self._mount.translation_m

    def _preintegrate(self) -> tuple[Array, Array, Array]:
        """After each step of each interval: the turn, and the change of position; at its end, that of velocity."""
        rate = self._rate - self._x[self._at["gyro_bias"][:-1]][:, None]
        force = self._force - self._x[self._at["force_bias"][:-1]][:, None]
        halves = Rotation.from_rotvec(rate.reshape(-1, 3) * _STEP_S / 2).as_matrix().reshape(-1, _STEPS, 3, 3)
        turns, moves, velocity = [self._turn[:-1]], [np.zeros((len(rate), 3))], np.zeros((len(rate), 3))
        for step in range(_STEPS):
            middle = turns[-1] @ halves[:, step]
            gain = (_apply(middle, force[:, step]) + _GRAVITY) * _STEP_S
            moves.append(moves[-1] + (velocity + gain / 2) * _STEP_S)
            turns.append(middle @ halves[:, step])
            velocity = velocity + gain
        return np.stack(turns, axis=1), np.stack(moves, axis=1), velocity

    def improve(self) -> LeastSquares:
        problem = LeastSquares(len(self._x))
        self._add_inertia(problem)
        self._add_priors(problem)
        self._add_fixes(problem)
        self._x += problem.solve()
        self._turn = Rotation.from_rotvec(self._x[self._at["angle"]]).as_matrix() @ self._turn
        self._x[self._at["angle"]] = 0.0
        return problem

    def _add_inertia(self, problem: LeastSquares) -> None:
        turns, moves, gained = self._preintegrate()
        angle, velocity, position, gyro_bias, force_bias, _ = (self._at[name] for name in _PER_KNOT)
        x, span = self._x, turns[:, _STEPS // 2] * _KNOT_S
        turned = _difference(self._turn[1:], turns[:, -1])
        problem.add(turned, self._rate_noise + 4e-5, (angle[1:], 1.0), (angle[:-1], -1.0), (gyro_bias[:-1], span))
        swing, noise = _cross(gained - _GRAVITY * _KNOT_S), self._force_noise + 1e-3
        sped = np.diff(x[velocity], axis=0) - gained
        problem.add(
            sped, noise, (velocity[1:], 1.0), (velocity[:-1], -1.0), (angle[:-1], swing), (force_bias[:-1], span)
        )
        moved = np.diff(x[position], axis=0) - x[velocity[:-1]] * _KNOT_S - moves[:, -1]
        pushes = (angle[:-1], swing * _KNOT_S / 2), (force_bias[:-1], span * _KNOT_S / 2)
        steps = (position[1:], 1.0), (position[:-1], -1.0), (velocity[:-1], -_KNOT_S)
        problem.add(moved, noise * _KNOT_S, *steps, *pushes)

    def _add_priors(self, problem: LeastSquares) -> None:
        x, at = self._x, self._at
        error = _difference(self._turn, self._measured) - self._turn @ x[at["attitude_error"][0]]
        problem.add(error, _ATTITUDE_SIGMA, (at["angle"], 1.0), (at["attitude_error"], -self._turn))
        problem.add(x[at["position"][:, 2:]], 0.5, (at["position"][:, 2:], 1.0))
        for name, sigma in _PRIORS.items():
            problem.add(x[at[name][:1]], sigma, (at[name][:1], 1.0))
        for name, walk in (_WALKS | {"drift": self._drift_m or 1.0}).items():
            problem.add(np.diff(x[at[name]], axis=0), walk * _KNOT_S**0.5, (at[name][1:], 1.0), (at[name][:-1], -1.0))

    @property
    def _drift_m(self) -> float | None:
        """A receiver's claim is mostly slow drift."""
        return self._fix_sigma_m and 0.2 * self._fix_sigma_m

    def _add_fixes(self, problem: LeastSquares) -> None:
        x, at = self._x, self._at
        if self._fix_sigma_m is None:  # All that is known is that a boat is slow.
            problem.add(x[at["velocity"][:, :2]], 20.0, (at["velocity"][:, :2], 1.0))
            problem.add(x[at["position"][:1, :2]], 1.0, (at["position"][:1, :2], 1.0))
            return
        knot = np.rint(self._fix_s / _KNOT_S).astype(int)
        position, velocity, drift = at["position"][knot, :2], at["velocity"][knot, :2], at["drift"][knot]
        later_s, turn = self._fix_s - self._knots_s[knot] - x[at["fix_delay"][0]], self._turn[knot]
        arm = turn @ (self._lever_m + np.append(x[at["lever"][0]], 0.0))
        problem.add(
            x[position] + x[velocity] * later_s[:, None] + arm[:, :2] + x[drift] - self._fix_xy,
            0.03 + 0.06 * self._fix_sigma_m,
            (position, 1.0),
            (drift, 1.0),
            (velocity, later_s[:, None, None] * np.eye(2)),
            (at["angle"][knot], -_cross(arm)[:, :2]),
            (at["lever"], turn[:, :2, :2]),
            (at["fix_delay"], -x[velocity][..., None]),
        )

    def trajectory(self, problem: LeastSquares) -> Trajectory:
        turns, moves, _ = self._preintegrate()
        x, at, share = self._x, self._at, np.arange(_STEPS)[:, None] / _STEPS
        rest = (_difference(self._turn[1:], turns[:, -1])[:, None] * share).reshape(-1, 3)
        turn = Rotation.from_rotvec(rest).as_matrix() @ turns[:, :-1].reshape(-1, 3, 3)
        chord = np.diff(x[at["position"]], axis=0) - moves[:, -1]
        imu_m = (x[at["position"][:-1]][:, None] + moves[:, :-1] + chord[:, None] * share).reshape(-1, 3)
        time_s = np.arange(len(turn)) * _STEP_S
        pose = CubicSpline(time_s, np.hstack([imu_m - turn @ self._mount.translation_m, turn.reshape(-1, 9)]))
        roll, pitch, heading = (problem.sigma(at["angle"], self._turn[..., i] / len(self._turn)) for i in range(3))
        return Trajectory(self._start_ns, time_s, pose, max(roll, pitch), heading, self._drift_m)


def _apply(turns: Array, vectors: Array) -> Array:
    return np.einsum("nij,nj->ni", turns, vectors)


def _difference(first: Array, second: Array) -> Array:
    """The rotation vectors, in the world, that lead from `second` to `first`."""
    return Rotation.from_matrix(first @ second.transpose(0, 2, 1)).as_rotvec()


def _cross(vectors: Array) -> Array:
    """The matrices that take the cross product with `vectors`."""
    return np.cross(np.eye(3), vectors[:, None])
