"""Searches a frame for faces, and skips the search while an empty scene does not change."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ..core.arrays import Array
from .detector import FULL_RANGE, SHORT_RANGE, FaceDetector
from .region import Region

DETECTOR_IMAGE_PX = 640  # the long side; the detectors sample larger images too sparsely
EMPTY_SCENE_TIMEOUT_S = 0.5
MIN_SCENE_CHANGE = 8  # in gray levels, at any pixel of the thumbnail
_THUMBNAIL_PX = (40, 30)
_SAMPLES_PER_THUMBNAIL_PX = 4


class FaceSearch:
    """Runs the full-range and the short-range face detector."""

    def __init__(self) -> None:
        self._full_range_detector = FaceDetector(FULL_RANGE)
        self._short_range_detector = FaceDetector(SHORT_RANGE)
        self.reset()

    def reset(self) -> None:
        self._empty_thumbnail: Array | None = None
        self._empty_time_s = -math.inf

    def is_still_empty(self, frame_bgr: Array, time_s: float) -> bool:
        """Whether the frame matches a recent one that was passed to `mark_empty`."""
        return (
            self._empty_thumbnail is not None
            and 0 <= time_s - self._empty_time_s < EMPTY_SCENE_TIMEOUT_S
            and cv2.norm(_make_thumbnail(frame_bgr), self._empty_thumbnail, cv2.NORM_INF) < MIN_SCENE_CHANGE
        )

    def mark_empty(self, frame_bgr: Array, time_s: float) -> None:
        self._empty_thumbnail = _make_thumbnail(frame_bgr)
        self._empty_time_s = time_s

    def detect_regions(self, frame_bgr: Array) -> Iterator[list[Region]]:
        """Yield each detector's faces. A detector runs only when its result is requested."""
        scale = min(1.0, DETECTOR_IMAGE_PX / max(frame_bgr.shape[:2]))
        if scale < 1:
            size_px = [max(1, round(side_px * scale)) for side_px in frame_bgr.shape[1::-1]]
            frame_bgr = cv2.resize(frame_bgr, size_px, interpolation=cv2.INTER_AREA)
        for detector in (self._full_range_detector, self._short_range_detector):
            yield [Region.around_features(*key_points[[0, 1, 3]] / scale) for key_points in detector(frame_bgr)]

    def detect_rotated_regions(self, frame_bgr: Array, region: Region) -> Iterator[Region]:
        """Yield the faces in `region` after rotating it by 180, 90 and -90 degrees."""
        for rotation_rad in (math.pi, math.pi / 2, -math.pi / 2):
            rotated_region = replace(region, roll_rad=region.roll_rad + rotation_rad)
            patch, to_frame = rotated_region.extract_patch(frame_bgr, SHORT_RANGE.input_px)
            for key_points in self._short_range_detector(patch):
                yield Region.around_features(*key_points[[0, 1, 3]] @ to_frame[:, :2].T + to_frame[:, 2])


def _make_thumbnail(frame_bgr: Array) -> Array:
    sample_counts = np.multiply(_THUMBNAIL_PX, _SAMPLES_PER_THUMBNAIL_PX).tolist()
    samples = cv2.cvtColor(cv2.resize(frame_bgr, sample_counts, interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2GRAY)
    return cv2.resize(samples, _THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
