"""The region of interest on which the face mesh runs."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..core.arrays import Array
from .pose import EYE_CORNERS

SIDE_PER_FACE_SIDE = 1.5  # as in the mesh's training data
SIDE_PER_FEATURE_DISTANCE = 3.9
CONVERGED_SHIFT = 0.04  # as a fraction of the side
MAX_SAME_FACE_SHIFT = 0.6
SAME_FACE_SCALE_RANGE = (0.6, 1.7)


@dataclass(frozen=True)
class Region:
    """A rotated square around a face, given by its center."""

    x_px: float
    y_px: float
    side_px: float
    roll_rad: float

    @classmethod
    def around_landmarks(cls, landmarks_px: Array) -> Self:
        coordinates_px = landmarks_px.T[:2]
        left, top = coordinates_px.min(1).tolist()
        right, bottom = coordinates_px.max(1).tolist()
        (right_x, left_x), (right_y, left_y) = coordinates_px[:, EYE_CORNERS[:, 0]].tolist()
        side_px = SIDE_PER_FACE_SIDE * max(right - left, bottom - top)
        return cls((left + right) / 2, (top + bottom) / 2, side_px, math.atan2(left_y - right_y, left_x - right_x))

    @classmethod
    def around_features(cls, right_eye_px: Array, left_eye_px: Array, mouth_px: Array) -> Self:
        eye_axis_px = left_eye_px - right_eye_px
        eye_midpoint_px = (left_eye_px + right_eye_px) / 2
        x_px, y_px = 0.7 * eye_midpoint_px + 0.3 * mouth_px
        side_px = SIDE_PER_FEATURE_DISTANCE * max(math.hypot(*eye_axis_px), math.dist(eye_midpoint_px, mouth_px))
        return cls(x_px, y_px, side_px, math.atan2(eye_axis_px[1], eye_axis_px[0]))

    def extract_patch(self, frame_bgr: Array, size_px: int) -> tuple[Array, Array]:
        """Return the region as an upright square image, and the (2, 3) transform from its pixels to the frame's."""
        cos_px = self.side_px * math.cos(self.roll_rad)
        sin_px = self.side_px * math.sin(self.roll_rad)
        left_px = self.x_px - (cos_px - sin_px) / 2
        top_px = self.y_px - (sin_px + cos_px) / 2
        to_frame = np.array([[cos_px, -sin_px, left_px], [sin_px, cos_px, top_px]]) / (size_px, size_px, 1)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(frame_bgr, to_frame, (size_px, size_px), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return patch, to_frame

    def measure_shift(self, other: Region) -> float:
        """Return the distance between the centers, as a fraction of this region's side."""
        return math.hypot(other.x_px - self.x_px, other.y_px - self.y_px) / self.side_px

    def has_converged_to(self, other: Region) -> bool:
        """Whether the mesh would give the same landmarks on both regions."""
        scale_change = abs(other.side_px / self.side_px - 1)
        roll_change_rad = abs(math.remainder(other.roll_rad - self.roll_rad, math.tau))
        return max(self.measure_shift(other), scale_change / 2, roll_change_rad / 3) < CONVERGED_SHIFT

    def is_near(self, other: Region) -> bool:
        """Whether the position and size allow both regions to contain the same face, a short time apart."""
        min_scale, max_scale = SAME_FACE_SCALE_RANGE
        return self.measure_shift(other) < MAX_SAME_FACE_SHIFT and min_scale < other.side_px / self.side_px < max_scale
