"""Points as bytes. A block holds its own bounding box, so its steps follow the sensor's range, and it is useful alone.

Across a USV's 200 m a fine point has steps of 2.4 cm and a coarse one of 5 cm; across a ship's 4 km, 0.5 m and 1 m.
"""

import struct

import numpy as np

from marine_perception.arrays import Array, Points, Values

_HEADER = struct.Struct("<5fHB")
"""The lowest x, y and z, the span across and the span up, the number of fine points, and the coarse ones' solidity."""
_FINE_BITS = np.array([13, 13, 9, 5])
"""Of x, y, z and the log odds of being solid."""
_COARSE_BITS = np.array([12, 12, 8])
_LOG_ODDS = np.linspace(-3.5, 6.3, 32)
_SOLID = (1 / (1 + np.exp(-_LOG_ODDS))).astype(np.float32)
_MAX_M = 10_000.0

HEADER_BYTES = _HEADER.size
FINE_BYTES, COARSE_BYTES = 5, 4
COARSE_STEPS = 2**12 - 1


def pack(xyz: Points, solid: Values, coarse: Array | None = None) -> bytes:
    """`coarse` marks points that may have larger steps and share one solidity. They come last on unpacking."""
    coarse = np.zeros(len(xyz), bool) if coarse is None else coarse
    low, high = (xyz.min(axis=0), xyz.max(axis=0)) if len(xyz) else np.zeros((2, 3), np.float32)
    across, up = max(*(high - low)[:2], 1.0), max(high[2] - low[2], 1.0)
    share = (xyz - low) / (across, across, up)
    grade = np.searchsorted((_SOLID[1:] + _SOLID[:-1]) / 2, solid)
    shared = round(grade[coarse].mean()) if coarse.any() else 0
    fine = np.column_stack([share, grade / (len(_SOLID) - 1)])[~coarse]
    header = _HEADER.pack(*low, across, up, len(fine), shared)
    return header + _to_bytes(fine, _FINE_BITS) + _to_bytes(share[coarse], _COARSE_BITS)


def unpack(block: bytes) -> tuple[Points, Values] | None:
    """None for anything but a sound block."""
    if len(block) < HEADER_BYTES:
        return None
    *low, across, up, count, shared = _HEADER.unpack_from(block)
    split = HEADER_BYTES + count * FINE_BYTES
    whole = split <= len(block) and (len(block) - split) % COARSE_BYTES == 0
    near = all(abs(value) <= _MAX_M for value in (*low, low[0] + across, low[1] + across, low[2] + up))
    if not (whole and near and min(across, up) > 0 and shared < len(_SOLID)):
        return None
    fine, coarse = _from_bytes(block[HEADER_BYTES:split], _FINE_BITS), _from_bytes(block[split:], _COARSE_BITS)
    xyz = np.vstack([fine[:, :3], coarse]) * (across, across, up) + low
    grade = np.append(np.rint(fine[:, 3] * (len(_SOLID) - 1)), np.full(len(coarse), shared))
    return xyz.astype(np.float32), _SOLID[grade.astype(int)]


def _to_bytes(shares: Array, bits: Array) -> bytes:
    """Each row of values from 0 to 1 becomes one little-endian word."""
    words = np.rint(shares.clip(0, 1) * (2**bits - 1)).astype(np.int64) @ 2 ** (np.cumsum(bits) - bits)
    return bytes(words.astype("<u8").view(np.uint8).reshape(-1, 8)[:, : bits.sum() // 8].tobytes())


def _from_bytes(data: bytes, bits: Array) -> Array:
    size = bits.sum() // 8
    words = np.frombuffer(data, np.uint8).reshape(-1, size) @ 256 ** np.arange(size)
    return np.asarray((words[:, None] >> (np.cumsum(bits) - bits) & (2**bits - 1)) / (2**bits - 1))
