"""One Kalman filter over the slow errors of every vessel's odometry, and over the still things that they see.

Whatever a vessel sees at `z` in its level frame lies at `position + gnss + fault + R(gyro_yaw + yaw) z` on the map.
Each observation ties that to a landmark, a shore line or another vessel; only the compass and the GNSS's claimed
accuracy tie the whole to north and to the earth.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation, wrap
from marine_perception.kalman import Kalman, gauss_markov
from marine_perception.messages import Correction, Odometry
from marine_perception.sway.constellation import COMPASS_FAULT, GNSS_FAULT_M

LANDMARKS = 14
_PREVIOUS = slice(2 * LANDMARKS, 2 * LANDMARKS + 3)
"""The vessel's own map position and yaw at the last scan. Corrections move it too, so they never look like motion."""
_YAW, _GYRO_BIAS, _COMPASS_BIAS, _COMPASS_WANDER, _GNSS, _FAULT, _CENTRE, _BLOCK = 0, 1, 2, 3, 4, 6, 8, 10
_GYRO_BIAS_SIGMA = math.radians(0.25)
_GYRO_NOISE = math.radians(0.06)
_COMPASS_NOISE = math.radians(0.6)
_COMPASS_WANDER_S = 6.0
_GNSS_DRIFT_S = 50.0
_CENTRE_SIGMA_M = 0.2
"""How far the middle of what is seen of a hull lies from its `base_link`."""
_CENTRE_S = 30.0
_MOORING_NOISE = 0.03
_GATE = 14.0


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A vessel's odometry at one time, and the first of its states."""

    block: int
    xy: Array
    odometry: Odometry


@dataclass(eq=False)
class Located:
    """Map positions (m, 2), with how each depends on the states (m, 2, n)."""

    xy: Array
    jacobian: Array = field(repr=False)

    def __getitem__(self, rows: Array) -> "Located":
        return Located(self.xy[rows], self.jacobian[rows])


class SwayEstimator:
    def __init__(self) -> None:
        self._filter = Kalman(np.zeros(_PREVIOUS.stop))
        self._spare_blocks: list[int] = []

    def add_vessel(self, odometry: Odometry) -> int:
        if not self._spare_blocks:
            self._spare_blocks.append(len(self._filter.x))
            self._filter.extend(_BLOCK)
        block = self._spare_blocks.pop()
        self.restart(block, odometry)
        return block

    def remove_vessel(self, block: int) -> None:
        self._filter.restart(slice(block, block + _BLOCK), 0.0)
        self._spare_blocks.append(block)

    def restart(
        self, block: int, odometry: Odometry, compass_fault: float | None = None, gnss_fault_m: Array | None = None
    ) -> None:
        """Goes back to the compass and the GNSS, or to a guess of how wrong one of them is."""
        bias_sigma = odometry.compass_sigma if compass_fault is None else COMPASS_FAULT
        gnss, fault = odometry.position_sigma_m, 0.0 if gnss_fault_m is None else GNSS_FAULT_M
        sigmas = [0, _GYRO_BIAS_SIGMA, bias_sigma, 0.4 * odometry.compass_sigma, gnss, gnss, fault, fault]
        self._filter.restart(slice(block, block + _BLOCK), np.array([*sigmas, _CENTRE_SIGMA_M, _CENTRE_SIGMA_M]))
        self._filter.x[block + _COMPASS_BIAS] = compass_fault or 0.0
        self._filter.x[block + _FAULT : block + _CENTRE] = 0.0 if gnss_fault_m is None else gnss_fault_m
        jacobian = np.zeros((1, len(self._filter.x)))
        jacobian[0, [block + _COMPASS_BIAS, block + _COMPASS_WANDER]] = -1
        yaw = wrap(odometry.compass_yaw - odometry.gyro_yaw - (compass_fault or 0.0))
        self._filter.derive(slice(block, block + 1), np.array([yaw]), jacobian, _COMPASS_NOISE**2)

    def advance(self, block: int, before: Odometry, now: Odometry, step_s: float) -> None:
        """Moves one vessel's errors on in time, and takes its compass reading."""
        x, covariance, states = self._filter.x, self._filter.P, slice(block, block + _BLOCK)
        transition, variances = np.eye(_BLOCK), np.zeros(_BLOCK)
        transition[_YAW, _GYRO_BIAS] = -step_s
        turned = wrap(now.gyro_yaw - before.gyro_yaw)
        variances[_YAW] = (_GYRO_NOISE**2 + 0.1 * now.tilt_sigma**2) * step_s + (0.02 * turned) ** 2
        variances[_GYRO_BIAS], variances[_COMPASS_BIAS] = 1e-4**2 * step_s, 2e-3**2 * step_s + 3e-4 * abs(turned)
        for first, count, sigma, correlation_s in (
            (_COMPASS_WANDER, 1, 0.4 * now.compass_sigma, _COMPASS_WANDER_S),
            (_GNSS, 2, now.position_sigma_m, _GNSS_DRIFT_S),
            (_CENTRE, 2, _CENTRE_SIGMA_M, _CENTRE_S),
        ):
            decay, variances[first : first + count] = gauss_markov(sigma, correlation_s, step_s)
            transition[first : first + count] *= decay
        variances[_GNSS:_FAULT] = max(variances[_GNSS], now.slip_m2 - before.slip_m2)
        x[states], covariance[states] = transition @ x[states], transition @ covariance[states]
        covariance[:, states] = covariance[:, states] @ transition.T
        covariance[states, states] += np.diag(variances)
        self._see_compass(block, now)

    def let_landmarks_swing(self, step_s: float) -> None:
        states = np.arange(2 * LANDMARKS)
        self._filter.P[states, states] += _MOORING_NOISE**2 * step_s

    def locate(self, viewpoint: Viewpoint, level_xy: Array) -> Located:
        """Where the things that a vessel sees lie on the map."""
        level_xy, yaw = np.ascontiguousarray(level_xy, float), self.yaw(viewpoint)
        return Located(*_locate(self._filter.x, viewpoint.block, viewpoint.xy, yaw, level_xy))

    def hull(self, viewpoint: Viewpoint) -> Located:
        """Where the middle of a vessel appears to others."""
        centre = slice(viewpoint.block + _CENTRE, viewpoint.block + _BLOCK)
        located = self.locate(viewpoint, self._filter.x[None, centre])
        located.jacobian[0, :, centre] = planar_rotation(self.yaw(viewpoint))
        return located

    def landmarks(self, slots: Array) -> Located:
        states = 2 * slots[:, None] + (0, 1)
        return Located(self._filter.x[states], np.eye(2 * LANDMARKS, len(self._filter.x))[states])

    def set_landmark(self, slot: int, seen: Located, sigma_m: float) -> None:
        self._filter.derive(slice(2 * slot, 2 * slot + 2), seen.xy[0], seen.jacobian[0], sigma_m**2)

    def tie(self, first: Located, second: Located, sigmas_m: Array, normals: Array | None = None) -> None:
        """Takes it that pairs of positions coincide, or do so along `normals`. Implausible pairs are left out."""
        jacobian, residual = first.jacobian - second.jacobian, second.xy - first.xy
        if normals is not None:
            jacobian, residual = normals[:, None] @ jacobian, (normals * residual).sum(axis=1, keepdims=True)
        size = residual.shape[1]
        rows, variances = jacobian.reshape(residual.size, -1), np.square(sigmas_m, dtype=float).repeat(size)
        good = (residual**2 / (self._filter.spread(rows) + variances).reshape(-1, size)).sum(axis=1) < _GATE
        used = good.repeat(size)
        self._filter.update(rows[used], residual.ravel()[used], variances[used])

    def remember(self, viewpoint: Viewpoint) -> None:
        here = self.locate(viewpoint, np.zeros((1, 2)))
        jacobian = np.vstack([here.jacobian[0], np.eye(1, len(self._filter.x), viewpoint.block + _YAW)])
        self._filter.derive(_PREVIOUS, np.append(here.xy[0], self.yaw(viewpoint)), jacobian)

    def motion(self, viewpoint: Viewpoint) -> Array:
        """x, y and yaw of the vessel now, in its level frame as last remembered."""
        before = self._filter.x[_PREVIOUS]
        moved = viewpoint.xy + self.correction(viewpoint).offset_m - before[:2]
        return np.append(moved @ planar_rotation(before[2]), wrap(self.yaw(viewpoint) - before[2]))

    def correction(self, viewpoint: Viewpoint) -> Correction:
        x = self._filter.x[viewpoint.block :]
        return Correction(viewpoint.odometry.epoch, float(x[_YAW]), x[_GNSS:_FAULT] + x[_FAULT:_CENTRE])

    def yaw(self, viewpoint: Viewpoint) -> float:
        return wrap(viewpoint.odometry.gyro_yaw + float(self._filter.x[viewpoint.block + _YAW]))

    def own_covariance(self, own: Viewpoint) -> tuple[float, Array]:
        """Of the yaw, and of east and north."""
        jacobian = self.locate(own, np.zeros((1, 2))).jacobian[0]
        return float(self._filter.P[own.block, own.block]), jacobian @ self._filter.P @ jacobian.T

    def relative_covariance(self, own: Viewpoint, other: Viewpoint) -> Array:
        """Of the other's x, y and yaw in one's own level frame."""
        jacobian = self._relative_jacobian(own, other)
        return jacobian @ self._filter.P @ jacobian.T

    def see_relative(self, own: Viewpoint, other: Viewpoint, information: Array, pull: Array) -> None:
        """Takes a measurement of that pose which may leave directions open: `information @ error = pull`."""
        strengths, directions = np.linalg.eigh(information)
        strengths, directions = strengths[strengths > 1e-4], directions.T[strengths > 1e-4]
        jacobian = directions @ self._relative_jacobian(own, other)
        self._filter.update(jacobian, directions @ pull / strengths, 1 / strengths)

    def _relative_jacobian(self, own: Viewpoint, other: Viewpoint) -> Array:
        there, turn = self.locate(other, np.zeros((1, 2))), planar_rotation(self.yaw(own))
        level_xy = (there.xy - own.xy - self.correction(own).offset_m) @ turn
        jacobian = np.zeros((3, len(self._filter.x)))
        jacobian[:2] = turn.T @ (there.jacobian[0] - self.locate(own, level_xy).jacobian[0])
        jacobian[2, [other.block + _YAW, own.block + _YAW]] = 1, -1
        return jacobian

    def _see_compass(self, block: int, odometry: Odometry) -> None:
        jacobian = np.zeros((1, len(self._filter.x)))
        jacobian[0, [block + _YAW, block + _COMPASS_BIAS, block + _COMPASS_WANDER]] = 1
        residual = wrap(odometry.compass_yaw - odometry.gyro_yaw - float(jacobian[0] @ self._filter.x))
        if abs(residual) > 10 * _COMPASS_NOISE:
            # The gyros did not feel this turn, so it is the compass that has swung, as it does near steel.
            self._filter.P[block + _COMPASS_BIAS, block + _COMPASS_BIAS] += residual**2
        self._filter.update(jacobian, np.array([residual]), np.array([_COMPASS_NOISE**2]))


@njit(cache=True)
def _locate(x: Array, block: int, origin: Array, yaw: float, level_xy: Array) -> tuple[Array, Array]:
    xy, jacobian = np.empty((len(level_xy), 2)), np.zeros((len(level_xy), 2, len(x)))
    cos, sin = math.cos(yaw), math.sin(yaw)
    for i in range(len(level_xy)):
        arm = cos * level_xy[i, 0] - sin * level_xy[i, 1], sin * level_xy[i, 0] + cos * level_xy[i, 1]
        jacobian[i, 0, block + _YAW], jacobian[i, 1, block + _YAW] = -arm[1], arm[0]
        for axis in range(2):
            xy[i, axis] = origin[axis] + x[block + _GNSS + axis] + x[block + _FAULT + axis] + arm[axis]
            jacobian[i, axis, block + _GNSS + axis] = jacobian[i, axis, block + _FAULT + axis] = 1.0
    return xy, jacobian
