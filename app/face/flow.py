"""Propagates landmarks from a key frame by sparse optical flow, which costs a tenth of the face mesh.

Pyramidal Lucas-Kanade flow (Bouguet, 2001) tracks rigid points of the face, the irises and the upper lids. The rigid
points and their depths give the head's motion in six degrees of freedom, linearized under weak perspective. Every
frame is compared with the key frame, so errors do not accumulate.
"""

import math

import cv2
import numpy as np

from ..core.arrays import Array
from .pose import EYE_CORNERS, IRISES, UPPER_LIDS

# Mesh indices on the nose, the brows and the temples. The points' windows exclude the irises and the mouth.
RIGID_POINTS = [168, 4, 2, 98, 327, 107, 336, 70, 300, 35, 265, 114, 343]
EYE_POINTS = [*IRISES[:, 0], *UPPER_LIDS[:, 1]]

# Lengths are in eye spans: the distance between the outer eye corners.
MAX_EYE_SPAN_PX = 100  # a larger face is downscaled by an integer factor
PATCH_MARGIN = 0.25
WINDOW_SIDE = 0.16
MAX_RIGID_RESIDUAL = 0.012  # RMS
MAX_ROTATION_RAD = math.radians(3.0)
MAX_EYE_SHIFT = 0.02  # of an iris or a lid, relative to the head
MAX_PHOTOMETRIC_ERROR = 0.3  # the mean absolute error in a window, in standard deviations of the patch

# The regression coefficients of the mesh's (x, y) displacement on the flow, for each of EYE_POINTS. They are small
# because the flow does not separate iris movement from lid movement.
EYE_FLOW_GAINS = np.array([(0.3, 0.15)] * 2 + [(0.0, 0.6)] * 2)

_TRACKED_POINTS = np.array([*RIGID_POINTS, *EYE_POINTS])
_RIGID_POINT_COUNT = len(RIGID_POINTS)
_PYRAMID_DEPTH = 2
_TERMINATION_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)


class LandmarkFlow:
    """The landmarks of one key frame, propagated to later frames of the same size."""

    def __init__(self, frame_bgr: Array, landmarks_px: Array) -> None:
        self._landmarks_px = landmarks_px
        self._frame_shape = frame_bgr.shape
        points_px = landmarks_px[_TRACKED_POINTS]
        self._eye_span_px = math.dist(*landmarks_px[EYE_CORNERS[:, 0]].tolist())
        self._downscale = math.ceil(self._eye_span_px / MAX_EYE_SPAN_PX)
        margin_px = PATCH_MARGIN * self._eye_span_px
        left, top = (max(0, int(min_px - margin_px)) for min_px in points_px[:, :2].min(0).tolist())
        right, bottom = (max(0, int(max_px + margin_px)) for max_px in points_px[:, :2].max(0).tolist())
        self._box = np.s_[top:bottom, left:right]
        self._window_px = (max(7, round(WINDOW_SIDE * self._eye_span_px / self._downscale)),) * 2
        self._is_usable = min(frame_bgr[self._box].shape[:2]) > 2 * self._window_px[0] * self._downscale
        if not self._is_usable:
            return
        self._patch = self._extract_patch(frame_bgr)
        self._contrast = float(cv2.meanStdDev(self._patch)[1][0, 0])
        self._start_px = ((points_px[:, :2] - (left - 0.5, top - 0.5)) / self._downscale - 0.5).astype(np.float32)
        self._end_px = self._start_px.copy()
        self._center_px = points_px.mean(0)
        self._jacobian = _build_jacobian(points_px - self._center_px)
        rigid_jacobian = self._jacobian[: 2 * _RIGID_POINT_COUNT]
        self._solver = np.linalg.solve(rigid_jacobian.T @ rigid_jacobian, rigid_jacobian.T)

    def propagate_landmarks(self, frame_bgr: Array) -> Array | None:
        """Return the landmarks in `frame_bgr`, or None if the face changed by more than the flow can represent."""
        if not self._is_usable or frame_bgr.shape != self._frame_shape:
            return None
        self._end_px, is_tracked, errors = cv2.calcOpticalFlowPyrLK(
            self._patch,
            self._extract_patch(frame_bgr),
            self._start_px,
            self._end_px,
            winSize=self._window_px,
            maxLevel=_PYRAMID_DEPTH,
            criteria=_TERMINATION_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=1e-5,
        )
        if not is_tracked.all() or errors.max() > MAX_PHOTOMETRIC_ERROR * self._contrast:
            return None
        flow_px = (self._end_px - self._start_px).ravel() * self._downscale
        motion = self._solver @ flow_px[: 2 * _RIGID_POINT_COUNT]
        residuals_px = flow_px - self._jacobian @ motion
        rigid_residuals_px = residuals_px[: 2 * _RIGID_POINT_COUNT]
        eye_shifts_px = residuals_px[2 * _RIGID_POINT_COUNT :].reshape(-1, 2)
        eye_shifts_px[2:, 0] = 0  # flow along a lid is unobservable
        x_px, y_px, scale, roll_rad, yaw_rad, pitch_rad = motion.tolist()
        if (
            math.sqrt(rigid_residuals_px @ rigid_residuals_px / _RIGID_POINT_COUNT)
            > MAX_RIGID_RESIDUAL * self._eye_span_px
            or math.hypot(yaw_rad, pitch_rad) > MAX_ROTATION_RAD
            or np.abs(eye_shifts_px).max() > MAX_EYE_SHIFT * self._eye_span_px
        ):
            return None
        linear_transform = np.array(
            [[1 + scale, -roll_rad, yaw_rad], [roll_rad, 1 + scale, pitch_rad], [-yaw_rad, -pitch_rad, 1 + scale]]
        )
        translation_px = self._center_px + (x_px, y_px, 0) - linear_transform @ self._center_px
        landmarks_px: Array = (linear_transform @ self._landmarks_px.T + translation_px[:, None]).T
        eye_shifts_px *= EYE_FLOW_GAINS
        landmarks_px[IRISES, :2] += eye_shifts_px[:2, None]
        landmarks_px[UPPER_LIDS, :2] += eye_shifts_px[2:, None]
        return landmarks_px

    def _extract_patch(self, frame_bgr: Array) -> Array:
        patch = cv2.cvtColor(frame_bgr[self._box], cv2.COLOR_BGR2GRAY)
        if self._downscale == 1:
            return patch
        return cv2.resize(patch, None, fx=1 / self._downscale, fy=1 / self._downscale, interpolation=cv2.INTER_AREA)


def _build_jacobian(points_px: Array) -> Array:
    """Return the (2n, 6) derivatives of n points' image positions by translation, scale, roll, yaw and pitch."""
    x, y, z = points_px.T
    jacobian = np.zeros((len(points_px), 2, 6))
    jacobian[:, 0, 0] = jacobian[:, 1, 1] = 1
    jacobian[:, 0, 2] = jacobian[:, 1, 3] = x
    jacobian[:, 1, 2] = y
    jacobian[:, 0, 3] = -y
    jacobian[:, 0, 4] = jacobian[:, 1, 5] = z
    return jacobian.reshape(-1, 6)
