"""Visual angles for an eye on the normal through the screen's centre."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, normalize_vectors
from .screen import Screen


@dataclass(frozen=True)
class Viewpoint:
    screen: Screen
    distance_mm: float

    def compute_rays(self, points: Array) -> Array:
        """(..., 2) screen points to (..., 3) unit vectors: right, down, toward the screen."""
        offset_mm = (points - 0.5) * self.screen.size_mm
        return normalize_vectors(np.concatenate([offset_mm, np.full_like(offset_mm[..., :1], self.distance_mm)], -1))

    def to_degrees(self, points: Array) -> Array:
        """(..., 2) azimuth and elevation, in Fick's order."""
        x, y, z = np.moveaxis(self.compute_rays(points), -1, 0)
        return np.asarray(np.degrees(np.stack([np.arctan2(x, z), np.arcsin(y)], -1)))

    def compute_angle_deg(self, a: Array, b: Array) -> Array:
        """The visual angle between (..., 2) screen points."""
        return compute_ray_angle_deg(self.compute_rays(a), self.compute_rays(b))


def compute_ray_angle_deg(ray: Array, other_ray: Array) -> Array:
    angle: Array = np.degrees(2 * np.arcsin(np.linalg.norm(ray - other_ray, axis=-1) / 2))
    return angle
