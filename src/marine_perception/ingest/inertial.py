"""An error-state Kalman filter over one vessel's gyros, accelerometers, IMU attitude, GNSS and waterline.

Gyros carry the attitude from scan to scan. A tilt error turns gravity into a false acceleration, which the fixes
expose, so roll and pitch end up better than the IMU's own. Heading is left to `sway`, which can see landmarks.
"""

import math
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import from_rotation_vector, planar_rotation, roll_pitch_yaw, wrap
from marine_perception.ingest.imu import Motion, integrate
from marine_perception.kalman import Kalman, gauss_markov

_ANGLE, _VELOCITY, _POSITION = slice(0, 3), slice(3, 5), slice(5, 7)
_GYRO_BIAS, _FORCE_BIAS, _IMU_TILT = slice(7, 10), slice(10, 12), slice(12, 14)
_STATES = 14
_GYRO_NOISE = math.radians(0.06)
"""Per root second, like the two below."""
_FORCE_NOISE = 0.05
_UNMEASURED_ACCELERATION = 0.7
_IMU_TILT_CORRELATION_S = 4.0
_MIN_JUMP_M = 1.5


class InertialFilter:
    def __init__(self, motion: Motion) -> None:
        self.world_from_base = motion.world_from_base @ motion.turn(motion.attitude_s).T
        self.gyro_yaw = roll_pitch_yaw(self.world_from_base)[2]
        self.located = False
        self.jump_m = np.zeros(2)
        """By how much the GNSS has jumped in all. `position_m` does not follow."""
        self.slip_m2 = 0.0
        self._fix_variance = 0.0
        tilt = motion.tilt_sigma
        self._filter = Kalman(np.array([tilt, tilt, 0.1, 2, 2, 0, 0, 0.004, 0.004, 0.004, 0.08, 0.08, tilt, tilt]))
        self._filter.P[:2, _IMU_TILT] = self._filter.P[_IMU_TILT, :2] = -0.99 * tilt**2 * np.eye(2)

    @property
    def position_m(self) -> Array:
        """Of the IMU."""
        return self._filter.x[_POSITION]

    @property
    def velocity(self) -> Array:
        return self._filter.x[_VELOCITY]

    @property
    def tilt_sigma(self) -> float:
        return math.sqrt(self._filter.P[0, 0])

    @property
    def position_variance(self) -> float:
        return float(self._filter.P[5, 5])

    def unbiased(self, motion: Motion) -> Motion:
        return replace(motion, rate=motion.rate - self._filter.x[_GYRO_BIAS])

    def advance(self, motion: Motion, step_s: float) -> None:
        """Moves on by `step_s`, to the stamp of `motion`."""
        x, start = self._filter.x, self.world_from_base
        force = np.zeros_like(motion.rate) if motion.force is None else motion.force - (*x[_FORCE_BIAS], 0.0)
        turn, pushed, moved = integrate(motion.time_s, motion.rate - x[_GYRO_BIAS], force, -step_s, 0.0)
        self.world_from_base = start @ turn
        yaw_step = wrap(roll_pitch_yaw(self.world_from_base)[2] - roll_pitch_yaw(start)[2])
        self.gyro_yaw = wrap(self.gyro_yaw + yaw_step + x[_GYRO_BIAS][2] * step_s)
        mean = x.copy()
        mean[_POSITION] += x[_VELOCITY] * step_s + (start @ moved)[:2]
        mean[_VELOCITY] += (start @ pushed)[:2]
        transition, variances = self._error_dynamics(motion, start @ pushed, step_s)
        mean[_IMU_TILT] *= transition[12, 12]
        self._filter.predict(transition, variances)
        self._filter.x = mean
        if abs(motion.attitude_s) <= step_s / 2 + 1e-3:
            self._see_attitude(motion)
        if not self.located:
            self._filter.restart(_POSITION, 0.0)
            self._update(np.eye(_STATES)[_VELOCITY], -self.velocity, np.full(2, 25.0 / max(step_s, 1e-3)))

    def see_fix(self, xy: Array, sigma_m: float, time_s: float, lever_m: Array, motion: Motion) -> None:
        """Takes the antenna's position at `time_s`; `lever_m` leads to it from the IMU."""
        arm = self.world_from_base @ motion.turn(time_s) @ lever_m
        residual = xy - self.jump_m - (self.position_m + self.velocity * time_s + arm[:2])
        if not self.located:
            self.located, self._fix_variance = True, max(0.3 * sigma_m, 0.03) ** 2
            self._filter.x[_POSITION] += residual
            self._filter.P[_POSITION, _POSITION] += 10.0**2 * np.eye(2)
            residual = np.zeros(2)
        squared_m2 = float(residual @ residual)
        if squared_m2 > _MIN_JUMP_M**2 + 36 * (self.position_variance + self._fix_variance):
            self.jump_m = self.jump_m + residual
            self.slip_m2 += self.position_variance + self._fix_variance
            return
        # A receiver's claim includes its slow drift. Only the scatter from fix to fix belongs here, so measure that.
        scatter = max(squared_m2 / 2 - self.position_variance, 0.25 * self._fix_variance, 0.02**2)
        self._fix_variance += 0.1 * (scatter - self._fix_variance)
        jacobian = np.zeros((2, _STATES))
        jacobian[:, _ANGLE], jacobian[:, _POSITION], jacobian[:, _VELOCITY] = _swing(arm), np.eye(2), time_s * np.eye(2)
        step = self._update(jacobian, residual, np.full(2, self._fix_variance))
        self.slip_m2 += float(step[_POSITION] @ step[_POSITION]) / 2

    def see_waterline(self, slopes: Array, covariance: Array) -> None:
        """Takes the slopes, along x and y, that the water shows in the present level frame."""
        (xx, xy), (_, yy) = covariance.tolist()
        # Less its share of the first slope's error, the second slope's is independent.
        unmixing = np.array([[1.0, 0.0], [-xy / xx, 1.0]])
        jacobian = np.zeros((2, _STATES))
        jacobian[:, :2] = unmixing @ planar_rotation(roll_pitch_yaw(self.world_from_base)[2] + math.pi / 2).T
        self._update(jacobian, unmixing @ slopes, np.array([xx, yy - xy * xy / xx]))

    def _error_dynamics(self, motion: Motion, pushed: Array, step_s: float) -> tuple[Array, Array]:
        transition, variances = np.eye(_STATES), np.zeros(_STATES)
        transition[_ANGLE, _GYRO_BIAS] = -self.world_from_base * step_s
        transition[_VELOCITY, _ANGLE] = _swing(pushed)
        if motion.force is not None:
            transition[_VELOCITY, _FORCE_BIAS] = -self.world_from_base[:2, :2] * step_s
        transition[_POSITION] += step_s / 2 * (transition[_VELOCITY] + np.eye(_STATES)[_VELOCITY])
        decay, variances[_IMU_TILT] = gauss_markov(motion.tilt_sigma, _IMU_TILT_CORRELATION_S, step_s)
        transition[12, 12] = transition[13, 13] = decay
        # What happens between the samples of a slow IMU is unknown, and grows with the gap.
        gap_s = float(np.diff(motion.time_s).max(initial=0.0)) + max(-motion.time_s[-1], 0.0)
        variances[_ANGLE] = (_GYRO_NOISE**2 + (0.15 * gap_s**1.5) ** 2) * step_s
        force_noise = _UNMEASURED_ACCELERATION if motion.force is None else _FORCE_NOISE
        variances[_VELOCITY] = (force_noise**2 + gap_s**2) * step_s
        variances[_GYRO_BIAS], variances[_FORCE_BIAS] = 1e-4**2 * step_s, 2e-3**2 * step_s
        return transition, variances

    def _see_attitude(self, motion: Motion) -> None:
        """The compass is weak evidence here: it only keeps accelerations pointing roughly the right way."""
        expected = self.world_from_base @ self.unbiased(motion).turn(motion.attitude_s)
        yaw_error = wrap(roll_pitch_yaw(motion.world_from_base)[2] - roll_pitch_yaw(expected)[2])
        up_error = expected @ motion.world_from_base[2]
        residual = np.array([up_error[1], -up_error[0], yaw_error]) - (*self._filter.x[_IMU_TILT], 0.0)
        jacobian = np.eye(3, _STATES)
        jacobian[:2, _IMU_TILT] = np.eye(2)
        self._update(jacobian, residual, np.square([0.004, 0.004, 3 * motion.compass_sigma]))

    def _update(self, jacobian: Array, residual: Array, variances: Array) -> Array:
        step = self._filter.update(jacobian, residual, variances)
        self.world_from_base = from_rotation_vector(step[_ANGLE]) @ self.world_from_base
        self._filter.x[_ANGLE] = 0.0
        return step


def _swing(vector: Array) -> Array:
    """How a small rotation of the world frame moves `vector` east and north."""
    x, y, z = vector.tolist()
    return np.array([[0.0, z, -y], [-z, 0.0, x]])
