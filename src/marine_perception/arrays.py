"""Array types. Each states its element type and shape, from which its ROS field follows."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layout:
    dtype: type[np.generic]
    shape: tuple[int, ...]
    """-1 stands for any length."""


Array = NDArray[Any]
Points = Annotated[Array, Layout(np.float32, (-1, 3))]
Outline = Annotated[Array, Layout(np.float32, (-1, 2))]
Values = Annotated[Array, Layout(np.float32, (-1,))]
Labels = Annotated[Array, Layout(np.int32, (-1,))]
Boxes = Annotated[Array, Layout(np.float32, (-1, 7))]
"""Rows of centre x, y, z, length, width, height, yaw; length >= width."""
Marks = Annotated[Array, Layout(np.float32, (-1, 4))]
Vector2 = Annotated[Array, Layout(np.float64, (2,))]
Vector3 = Annotated[Array, Layout(np.float64, (3,))]
Vector4 = Annotated[Array, Layout(np.float64, (4,))]
Quaternion = Annotated[Array, Layout(np.float64, (4,))]
Matrix2 = Annotated[Array, Layout(np.float64, (2, 2))]
Matrix3 = Annotated[Array, Layout(np.float64, (3, 3))]
