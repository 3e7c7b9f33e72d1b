"""Conversions between gaze angles and directions, in the coordinate frames of `face.pose`."""

import math
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, normalize_vectors
from ..core.screen import Screen

__all__ = ["Screen", "angles_to_direction", "direction_to_angles"]  # `Screen` has a documented import path here


def direction_to_angles(direction: Array) -> Array:
    """Yaw (toward the image's right) and pitch (down) of a direction in the view frame. Zero points at the camera."""
    x, y, z = normalize_vectors(direction)
    return np.array([math.atan2(x, -z), math.asin(y)])


def angles_to_direction(angles_rad: Array | Sequence[float]) -> Array:
    yaw, pitch = angles_rad
    return np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(yaw) * math.cos(pitch)])
