"""Detects frames that repeat the previous image, from the change in the face region.

Slow cameras and browsers duplicate frames to fill their nominal frame rate. After lossy compression, a duplicate
differs from its original by as much as two distinct frames of a static face do. The size of the change is therefore
conclusive only if negligible. Otherwise a duplicate is recognized by a sudden drop in the change, or by its phase
in a periodic pattern of small and large changes.
"""

import math
import statistics
from collections import deque
from enum import Enum, auto

import cv2
import numpy as np

from ..core.arrays import Array
from .pose import EYE_CORNERS

FREEZE_TIMEOUT_S = 0.5

# A change is the RMS difference between two frames' face thumbnails, in gray levels.
THUMBNAIL_PX = 24
NEGLIGIBLE_CHANGE = 0.03
SMALL_CHANGE = 0.12  # at most this while an encoder refines a constant image
MAX_DUPLICATE_CHANGE = 1.5  # quantization noise of H.264 at its default quality
MAX_KEY_FRAME_CHANGE = 2.5  # when an encoder requantizes a constant image
MAX_DROP_RATIO = 0.2  # to the median of the recent changes
MAX_DROPPED_CHANGE = 0.3

PERIODS = (2, 3, 4, 5, 6)  # in frames
MAX_PERIOD_WITH_ONE_ORIGINAL = 4  # a longer run of small changes is a fixation
MAX_PERIODIC_INTERVAL_S = 0.09  # no source duplicates frames to reach a frame rate of 10 Hz or less
MIN_PHASE_CONTRAST = 2.0  # between the typical changes of an original's phase and of a duplicate's
MIN_FRAME_CONTRAST = 1.25  # between an original's typical change and the change of the frame itself
MIN_CYCLE_COUNT = 4
MAX_CYCLE_COUNT = 24

FACE_BOX_SIDE = 1.6  # in distances between the outer eye corners
FACE_BOX_TOP = 0.3  # above the eyes, as a fraction of the side


class ImageStatus(Enum):
    NEW = auto()
    REPEATED = auto()  # a duplicate of the previous image
    FROZEN = auto()  # repeated for longer than FREEZE_TIMEOUT_S


class RepetitionDetector:
    """Classifies each frame of one source, from that frame and earlier ones."""

    def __init__(self) -> None:
        self._box: tuple[slice, slice] | None = None
        self._thumbnail = np.empty(0, np.float32)
        self._frame_shape: tuple[int, ...] = ()
        self._time_s = -math.inf
        self._classifier = ChangeClassifier()

    def classify(self, frame_bgr: Array, time_s: float, landmarks_px: Array | None) -> ImageStatus:
        """A frame is new if it has no face, if the previous frame had none, or if `time_s` has not advanced."""
        is_comparable = frame_bgr.shape == self._frame_shape and time_s > self._time_s
        self._frame_shape = frame_bgr.shape
        self._time_s = time_s
        change = math.inf
        if landmarks_px is None:
            self._box = None
        elif self._box and is_comparable:
            thumbnail = _make_thumbnail(frame_bgr[self._box])
            change = cv2.norm(thumbnail, self._thumbnail) / THUMBNAIL_PX
            self._thumbnail = thumbnail
        if landmarks_px is not None and change > MAX_DUPLICATE_CHANGE:
            box = _get_face_box(landmarks_px, frame_bgr)
            if change == math.inf or not self._box or not _are_boxes_close(box, self._box):
                self._box = box
                self._thumbnail = _make_thumbnail(frame_bgr[box])
        return self._classifier.classify(change, time_s)


class ChangeClassifier:
    """Classifies a sequence of changes between consecutive frames."""

    def __init__(self) -> None:
        self._frame_count = 0
        self._changes: deque[float] = deque(maxlen=max(PERIODS) * MAX_CYCLE_COUNT)  # the newest first
        self._typical_changes = {period: [0.0] * period for period in PERIODS}
        self._recent_changes: deque[float] = deque(maxlen=5)
        self._previous_change = math.inf
        self._previous_time_s = -math.inf
        self._new_image_s = -math.inf
        self._is_frozen = False

    def classify(self, change: float, time_s: float) -> ImageStatus:
        is_duplicate_phase = self._update_phases(change) and time_s - self._previous_time_s < MAX_PERIODIC_INTERVAL_S
        self._previous_time_s = time_s
        if self._is_frozen:  # a single small change is an encoder's key frame
            is_repeated = change < MAX_KEY_FRAME_CHANGE and min(change, self._previous_change) < SMALL_CHANGE
        else:
            recent_change = statistics.median_low(self._recent_changes or [0.0])
            has_dropped = change < min(MAX_DROPPED_CHANGE, MAX_DROP_RATIO * recent_change)
            is_repeated = change < NEGLIGIBLE_CHANGE or has_dropped or is_duplicate_phase
        self._previous_change = change
        if math.isfinite(change) and (change > SMALL_CHANGE or not is_repeated):
            self._recent_changes.append(change)
        if not is_repeated:
            self._new_image_s = time_s
        self._is_frozen = time_s - self._new_image_s > FREEZE_TIMEOUT_S
        return ImageStatus.FROZEN if self._is_frozen else ImageStatus.REPEATED if is_repeated else ImageStatus.NEW

    def _update_phases(self, change: float) -> bool:
        """Update this frame's phase in each period, and return whether the shortest pattern has a duplicate there."""
        self._changes.appendleft(max(change, SMALL_CHANGE / 2))
        changes = list(self._changes)
        decisions = []
        for period, typical_changes in self._typical_changes.items():
            cycle_index, phase = divmod(self._frame_count, period)
            phase_changes = sorted(changes[: period * MAX_CYCLE_COUNT : period])
            typical_changes[phase] = phase_changes[len(phase_changes) // 3]  # a low quantile ignores saccades
            sorted_changes = sorted(typical_changes)
            original_change = sorted_changes[-1 if period <= MAX_PERIOD_WITH_ONE_ORIGINAL else period // 2]
            if cycle_index >= MIN_CYCLE_COUNT and original_change > MIN_PHASE_CONTRAST * sorted_changes[0]:
                decisions.append(
                    original_change > max(MIN_PHASE_CONTRAST * typical_changes[phase], MIN_FRAME_CONTRAST * change)
                )
        self._frame_count += 1
        return change < MAX_DUPLICATE_CHANGE and any(decisions[:1])


def _get_face_box(landmarks_px: Array, frame_bgr: Array) -> tuple[slice, slice]:
    """Return the rows and columns of a square around the face. Its side is a multiple of `THUMBNAIL_PX`."""
    (right_x, right_y, _), (left_x, left_y, _) = landmarks_px[EYE_CORNERS[:, 0]].tolist()
    eye_span_px = math.hypot(left_x - right_x, left_y - right_y)
    height, width = frame_bgr.shape[:2]
    side_px = min(THUMBNAIL_PX * max(1, round(FACE_BOX_SIDE * eye_span_px / THUMBNAIL_PX)), height, width)
    left = min(max(round((right_x + left_x - side_px) / 2), 0), width - side_px)
    top = min(max(round((right_y + left_y) / 2 - FACE_BOX_TOP * side_px), 0), height - side_px)
    return slice(top, top + side_px), slice(left, left + side_px)


def _are_boxes_close(box: tuple[slice, slice], other_box: tuple[slice, slice]) -> bool:
    tolerance_px = (box[0].stop - box[0].start) / 4
    return all(
        abs(a.start - b.start) + abs(a.stop - b.stop) < tolerance_px for a, b in zip(box, other_box, strict=True)
    )


def _make_thumbnail(face_bgr: Array) -> Array:
    gray = cv2.cvtColor(face_bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.resize(gray, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
