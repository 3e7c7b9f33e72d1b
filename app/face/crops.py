"""FA-iTracker's input images: grayscale crops of the face and of each eye, in the view frame."""

import math

import cv2
import numpy as np

from ..core.arrays import Array
from .pose import EYE_DISTANCE_MM, HeadPose

# Width and height in eye distances. The eye crops are stretched vertically, since vertical eye movement is smaller.
EYE_SPAN = (0.72, 0.54)
FACE_SPAN = (2.2, 2.2)
FACE_CENTER = (0.0, 0.35)
MAX_OVERSAMPLING = 4
MAX_FRAME_PX_PER_SAMPLE = 1.4
_UNIT_SQUARE = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])


def compute_crop_boxes(head: HeadPose) -> Array:
    """Return (3, 3, 3) homographies from the unit square to frame pixels: face, right eye, left eye."""
    right_center, left_center = head.eyes[:, :2].tolist()
    boxes = np.array(
        [
            [[width, 0, x - width / 2], [0, height, y - height / 2], [0, 0, head.distance_mm / EYE_DISTANCE_MM]]
            for (x, y), (width, height) in ((FACE_CENTER, FACE_SPAN), (right_center, EYE_SPAN), (left_center, EYE_SPAN))
        ]
    )
    homographies: Array = head.intrinsics.matrix @ head.view.T @ boxes
    return homographies


def extract_crops(frame_bgr: Array, head: HeadPose, size_px: int) -> Array:
    """Return (3, size_px, size_px) uint8 crops: face, right eye, left eye."""
    eye_distance_px = head.intrinsics.focal_px * EYE_DISTANCE_MM / head.distance_mm
    crops = np.empty((3, size_px, size_px), np.uint8)
    gray_region, boxes = _extract_gray_region(frame_bgr, compute_crop_boxes(head))
    for crop, box, (width, _) in zip(crops, boxes, (FACE_SPAN, EYE_SPAN, EYE_SPAN), strict=True):
        # Oversampling prevents aliasing on a large face, and averages out sensor noise.
        oversampling = min(MAX_OVERSAMPLING, math.ceil(width * eye_distance_px / size_px / MAX_FRAME_PX_PER_SAMPLE))
        side_px = size_px * oversampling
        pixels_to_unit_square = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, side_px]])
        oversampled = cv2.warpPerspective(
            gray_region,
            box @ pixels_to_unit_square,
            (side_px, side_px),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        cv2.resize(oversampled, crop.shape, crop, interpolation=cv2.INTER_AREA)
    return crops


def compute_box_corners_px(boxes: Array) -> Array:
    """Return the (3, 4, 2) corners of the result of `compute_crop_boxes`."""
    corners = _UNIT_SQUARE @ boxes.swapaxes(1, 2)
    return np.asarray(corners[..., :2] / corners[..., 2:])


def _extract_gray_region(frame_bgr: Array, boxes: Array) -> tuple[Array, Array]:
    """Return the bounding region of `boxes` in grayscale, which warps faster, and the boxes relative to it."""
    xs_px, ys_px = compute_box_corners_px(boxes).reshape(-1, 2).T.tolist()
    height, width = frame_bgr.shape[:2]
    left, right = (int(min(max(x_px, 0), width - 1)) for x_px in (min(xs_px) - 1, max(xs_px) + 2))
    top, bottom = (int(min(max(y_px, 0), height - 1)) for y_px in (min(ys_px) - 1, max(ys_px) + 2))
    gray = cv2.cvtColor(frame_bgr[top : bottom + 1, left : right + 1], cv2.COLOR_BGR2GRAY)
    return gray, np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ boxes
