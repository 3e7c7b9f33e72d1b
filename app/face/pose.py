"""Head pose and landmark cues, from the face mesh.

Camera frame: x to the right of the unmirrored image, y down, z away from the camera, in millimetres.
View frame: the camera frame, rotated so that z passes between the eyes and the eyes are horizontal. This is the
normalization of Zhang, Sugano and Bulling (ETRA 2018). The gaze network's inputs and outputs are in this frame.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, normalize_vectors

EYE_DISTANCE_MM = 63.0
# Webcams have a vertical field of view of about 45 degrees in every aspect ratio. Calibration corrects the error.
FOCAL_PER_SHORT_SIDE = 1.2
MAX_SEATED_DISTANCE_MM = 950.0
MAX_SEATED_LATERAL_RATIO = 0.42  # of the lateral offset to the distance
LANDMARK_COUNT = 478
EYEBALL_RADII_PER_EYE_DISTANCE = 5

# Mesh indices. Each pair is the person's right eye (on the left of the image), then their left.
EYE_CORNERS = np.array([[33, 133], [263, 362]])
UPPER_LIDS = np.array([[160, 159, 158], [387, 386, 385]])
LOWER_LIDS = np.array([[144, 145, 153], [373, 374, 380]])
IRISES = np.array([range(468, 473), range(473, 478)])
_FACE_SIDES = np.array([[33, 133, 127, 234, 116, 143], [263, 362, 356, 454, 345, 372]])
_BROW = [9, 8, 107, 336, 168]
_UPPER_JAW = [2, 164, 98, 327, 205, 425]


def _build_mean_weights(landmark_indices: Sequence[int] | Array) -> Array:
    """Return the weights whose product with the landmarks is the mean of the landmarks at `landmark_indices`."""
    return np.bincount(landmark_indices, minlength=LANDMARK_COUNT) / len(landmark_indices)


def _build_difference_weights(start_indices: Sequence[int] | Array, end_indices: Sequence[int] | Array) -> Array:
    return _build_mean_weights(end_indices) - _build_mean_weights(start_indices)


_EYE_CENTER_WEIGHTS = np.array([_build_mean_weights(corners) for corners in EYE_CORNERS])
_CUE_WEIGHTS = np.array(
    [_build_difference_weights(*_FACE_SIDES), _build_difference_weights(_BROW, _UPPER_JAW)]
    + [
        EYEBALL_RADII_PER_EYE_DISTANCE * _build_difference_weights(EYE_CORNERS[eye], part[eye])
        for part in (IRISES, UPPER_LIDS, LOWER_LIDS)
        for eye in (0, 1)
    ]
)


@dataclass(frozen=True)
class CameraIntrinsics:
    """The focal length and principal point of a pinhole camera."""

    focal_px: float
    center_x_px: float
    center_y_px: float

    @classmethod
    def from_frame_size(cls, width_px: int, height_px: int) -> CameraIntrinsics:
        return cls(FOCAL_PER_SHORT_SIDE * min(width_px, height_px), (width_px - 1) / 2, (height_px - 1) / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.focal_px, 0, self.center_x_px], [0, self.focal_px, self.center_y_px], [0, 0, 1]])

    def project(self, points: Array) -> Array:
        """Project (..., 3) points in the camera frame to (..., 2) pixels."""
        pixels: Array = points[..., :2] / points[..., 2:] * self.focal_px + (self.center_x_px, self.center_y_px)
        return pixels


@dataclass(frozen=True)
class HeadPose:
    """The head's position, orientation and normalized landmarks in one frame."""

    intrinsics: CameraIntrinsics
    distance_mm: float
    view: Array  # (3, 3); its rows are the view frame's axes in the camera frame
    shape: Array  # (478, 3) landmarks in the view frame, in eye distances from the eyes' midpoint

    @property
    def eyes(self) -> Array:
        """The (2, 3) centers of the right and the left eye, in the coordinates of `shape`."""
        return np.asarray(_EYE_CENTER_WEIGHTS @ self.shape)

    @property
    def position_mm(self) -> Array:
        """The point between the eyes, in the camera frame."""
        position: Array = self.view[2] * self.distance_mm
        return position


def estimate_head_pose(landmarks_px: Array, intrinsics: CameraIntrinsics) -> HeadPose:
    """Estimate the pose from (478, 3) landmarks, assuming that the eyes are `EYE_DISTANCE_MM` apart."""
    rays = (landmarks_px.T - [[intrinsics.center_x_px], [intrinsics.center_y_px], [0]]) / intrinsics.focal_px
    depth = rays[2].copy()
    rays[2] = 1
    right_eye, left_eye = normalize_vectors(_EYE_CENTER_WEIGHTS @ rays.T)
    z_axis = normalize_vectors(right_eye + left_eye)
    x_axis = normalize_vectors(left_eye - right_eye)
    view = np.array([x_axis, _compute_cross_product(z_axis, x_axis), z_axis])
    shape = view @ rays
    shape[:2] /= shape[2]
    # Off the axis a pixel spans a smaller angle, and the mesh gives depth in pixels.
    shape[2] = depth * z_axis[2] ** 1.5
    right_eye, left_eye = _EYE_CENTER_WEIGHTS @ shape.T
    eye_angle_rad = math.dist(right_eye, left_eye)
    normalized_shape = (shape - (right_eye + left_eye)[:, None] / 2) / eye_angle_rad
    return HeadPose(intrinsics, EYE_DISTANCE_MM / eye_angle_rad, view, normalized_shape.T)


def is_seated(lateral_offset_mm: float, distance_mm: float) -> bool:
    """Whether a head position is that of the user, and not of a bystander beside or behind the seat."""
    return distance_mm < MAX_SEATED_DISTANCE_MM and abs(lateral_offset_mm) < MAX_SEATED_LATERAL_RATIO * distance_mm


def compute_face_cues(shape: Array) -> Array:
    """Return the gaze network's 10 landmark inputs for a (478, 3) `HeadPose.shape`.

    The sines of head yaw and pitch in the view frame; then, for the right and the left eye, the iris's x and y
    and the upper and lower lid's y, relative to the midpoint of that eye's corners, in fifths of the eye distance
    (about one eyeball radius).
    """
    horizontal_axis, vertical_axis, *eyes = (_CUE_WEIGHTS @ shape).tolist()
    (right_x, right_y, _), (left_x, left_y, _), *lids = eyes
    right_upper, left_upper, right_lower, left_lower = (y for _, y, _ in lids)
    pose = [z / math.hypot(x, y, z) for x, y, z in (horizontal_axis, vertical_axis)]
    return np.array([*pose, right_x, right_y, right_upper, right_lower, left_x, left_y, left_upper, left_lower], "f4")


def _compute_cross_product(a: Array, b: Array) -> tuple[float, float, float]:
    """Equivalent to `np.cross`, which is 30 times slower on a single pair."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
