"""MediaPipe's BlazeFace detectors (Bazarevsky et al., 2019) on ONNX Runtime. `foveate train mesh` converts them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.onnx_model import get_bundled_model_path, open_model

DETECTOR_OUTPUTS = ("boxes", "logits")
MIN_SAME_FACE_IOU = 0.3


@dataclass(frozen=True)
class DetectorConfig:
    model_name: str
    input_px: int
    min_logit: float
    anchor_grids: tuple[tuple[int, int], ...]  # cells per side, and anchors per cell


# The logits correspond to MediaPipe's score thresholds of 0.6 and 0.5.
FULL_RANGE = DetectorConfig("face_detector_full", 192, float(np.log(0.6 / 0.4)), ((48, 1),))
SHORT_RANGE = DetectorConfig("face_detector_short", 128, 0.0, ((16, 2), (8, 6)))


class FaceDetector:
    """One BlazeFace model. `FULL_RANGE` finds small faces, and `SHORT_RANGE` those that fill the frame."""

    def __init__(self, config: DetectorConfig, path: Path | None = None) -> None:
        self._config = config
        self._session, _ = open_model(
            path or get_bundled_model_path(config.model_name), DETECTOR_OUTPUTS, "foveate train mesh"
        )
        self._anchors_px = np.concatenate(
            [
                (np.indices((cells_per_side, cells_per_side))[::-1].reshape(2, -1).T.repeat(anchors_per_cell, 0) + 0.5)
                * config.input_px
                / cells_per_side
                for cells_per_side, anchors_per_cell in config.anchor_grids
            ]
        )

    def __call__(self, image_bgr: Array) -> list[Array]:
        """Return each face's (6, 2) key points in pixels: right eye, left eye, nose, mouth, right ear, left ear."""
        input_px = self._config.input_px
        size_px = np.array(image_bgr.shape[1::-1])
        scale = size_px.max() / input_px
        origin_px = (size_px - size_px.max()) / 2
        transform = np.array([[scale, 0, origin_px[0]], [0, scale, origin_px[1]]])
        square_bgr = cv2.warpAffine(
            image_bgr, transform, (input_px,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        planes_rgb = square_bgr.transpose(2, 0, 1)[None, ::-1].astype(np.float32) / 127.5 - 1
        (boxes,), (logits,) = self._session.run(DETECTOR_OUTPUTS, {"planes_rgb": planes_rgb})
        candidate_indices = np.flatnonzero(logits[:, 0] >= self._config.min_logit)
        scores = 1 / (1 + np.exp(-logits[candidate_indices, 0]))
        faces = _merge_overlapping_boxes(
            boxes[candidate_indices].reshape(-1, 8, 2), self._anchors_px[candidate_indices], scores
        )
        return [key_points * scale + origin_px for key_points in faces]


def _merge_overlapping_boxes(boxes: Array, anchors_px: Array, scores: Array) -> list[Array]:
    """Weighted non-maximum suppression. Each row of `boxes` is a center, a size and six key points."""
    centers_px = boxes[:, 0] + anchors_px
    sizes_px = boxes[:, 1]
    key_points_px = boxes[:, 2:] + anchors_px[:, None]
    top_left_px = centers_px - sizes_px / 2
    bottom_right_px = centers_px + sizes_px / 2
    remaining_indices = np.argsort(-scores)
    faces = []
    while len(remaining_indices):
        best_index = remaining_indices[0]
        intersections = (
            (
                np.minimum(bottom_right_px[remaining_indices], bottom_right_px[best_index])
                - np.maximum(top_left_px[remaining_indices], top_left_px[best_index])
            )
            .clip(0)
            .prod(1)
        )
        unions = sizes_px[remaining_indices].prod(1) + sizes_px[best_index].prod() - intersections
        is_overlapping = (intersections > MIN_SAME_FACE_IOU * unions) | (remaining_indices == best_index)
        faces.append(
            np.average(key_points_px[remaining_indices[is_overlapping]], 0, scores[remaining_indices[is_overlapping]])
        )
        remaining_indices = remaining_indices[~is_overlapping]
    return faces
