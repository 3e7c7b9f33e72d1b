"""Screen geometry. The camera frame has x to the right of the unmirrored image, y down and z away from the camera."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .errors import FoveateError

CAMERA_ON_TOP_MM = (0.0, -10.0)
ASSUMED_SCREEN_MM = (344.0, 193.5)  # a 15.6-inch laptop
NOMINAL_WIDTH_PX = 1920  # where the resolution is unknown
SCREEN_SIDE_LIMITS_MM = (50.0, 5000.0)
_MIN_NORMAL_COMPONENT = 0.2  # bounds the intersection of a ray that is almost parallel to the screen


@dataclass(frozen=True)
class Screen:
    """Screen points run from (0, 0) at the top left to (1, 1), as the person sees it.

    The camera lies in the screen's plane, `camera_mm` to the right of and below the middle of its top edge. The
    tracker assumes that it is on top, and calibration corrects for any other position.
    """

    width_mm: float
    height_mm: float
    camera_mm: tuple[float, float] = CAMERA_ON_TOP_MM

    def __post_init__(self) -> None:
        min_mm, max_mm = SCREEN_SIDE_LIMITS_MM
        if not (min_mm <= self.width_mm <= max_mm and min_mm <= self.height_mm <= max_mm):
            raise FoveateError(
                f"a screen of {self.width_mm:g}x{self.height_mm:g} mm is implausible: "
                f"each side must be {min_mm:g} to {max_mm:g} millimetres"
            )

    @property
    def size_mm(self) -> Array:
        return np.array([self.width_mm, self.height_mm], float)

    @property
    def nominal_size_px(self) -> tuple[int, int]:
        """The resolution that is assumed if the real one is unknown."""
        return NOMINAL_WIDTH_PX, round(NOMINAL_WIDTH_PX * self.height_mm / self.width_mm)

    @property
    def camera_offset(self) -> Array:
        """(2,) in screen units: the shift of an estimate that assumed `CAMERA_ON_TOP_MM`."""
        return np.asarray(np.subtract(self.camera_mm, CAMERA_ON_TOP_MM) / self.size_mm)

    def to_camera_mm(self, points: Array) -> Array:
        """(..., 2) screen points to (..., 3) in the camera frame."""
        x = (0.5 - points[..., 0]) * self.width_mm + self.camera_mm[0]
        y = points[..., 1] * self.height_mm - self.camera_mm[1]
        return np.stack([x, y, np.zeros_like(x)], -1)

    def intersect_ray(self, origin_mm: Array, direction: Array) -> Array:
        """The screen point at which a unit ray in the camera frame intersects the screen's plane."""
        x, y, _ = origin_mm + direction * origin_mm[2] / max(-direction[2], _MIN_NORMAL_COMPONENT)
        return np.array([0.5 - (x - self.camera_mm[0]) / self.width_mm, (y + self.camera_mm[1]) / self.height_mm])

    def distance_mm(self, a: Array, b: Array) -> Array:
        """The distance between (..., 2) screen points."""
        distance: Array = np.linalg.norm((a - b) * self.size_mm, axis=-1)
        return distance
