"""Detects that the tracked face has been replaced by another person's. It buffers only a few seconds of features."""

import math
from collections import deque

import numpy as np

from ..gaze.features import Features
from ..gaze.reference import align_shapes

# Two faces differ if the geometric mean of their distances, divided by these values, exceeds 1.
SHAPE_DISTANCE_THRESHOLD = 0.035  # root mean square over landmarks, in eye distances
FACE_MAP_DISTANCE_THRESHOLD = 0.6  # relative to the norm of the face map

MAX_SIN_YAW = 0.35  # face distances are unreliable at a larger yaw
SAMPLING_INTERVAL_S = 0.1
REFERENCE_FRAME_COUNT = 20
PROBE_FRAME_COUNT = 4
MAX_CONTINUOUS_GAP_S = 0.35
MAX_CONTINUOUS_DISTANCE = 0.8


class PersonChangeDetector:
    """Compares the face before and after each discontinuity: an absence, or a sudden change between two frames."""

    def __init__(self) -> None:
        self._reference: deque[Features] = deque(maxlen=REFERENCE_FRAME_COUNT)
        self._probe: list[Features] = []  # the frames since the discontinuity
        self._last_sample_s = -math.inf

    def update(self, features: Features, time_s: float) -> bool:
        """Add a frame of a seated face. Returns True once for each change of person."""
        interval_s = time_s - self._last_sample_s
        if 0 <= interval_s < SAMPLING_INTERVAL_S or abs(features.cues[0]) > MAX_SIN_YAW:
            return False
        self._last_sample_s = time_s
        if not self._reference or (not self._probe and self._is_continuous(features, interval_s)):
            self._reference.append(features)
            return False
        self._probe.append(features)
        if len(self._probe) < PROBE_FRAME_COUNT:
            return False
        has_changed = measure_face_distance(Features.stack(self._reference), Features.stack(self._probe)) > 1
        if has_changed:
            self._reference.clear()
        self._reference.extend(self._probe)
        self._probe = []
        return has_changed

    def _is_continuous(self, features: Features, interval_s: float) -> bool:
        distance = measure_face_distance(self._reference[-1][None], features[None])
        return interval_s <= MAX_CONTINUOUS_GAP_S and distance <= MAX_CONTINUOUS_DISTANCE


def measure_face_distance(first_batch: Features, second_batch: Features) -> float:
    """The distance between the mean faces of two batches. It exceeds 1 for most pairs of different people."""
    first_shape = first_batch.face_shape.mean(0)
    first_shape -= first_shape.mean(0)
    second_shape = align_shapes(second_batch.face_shape.mean(0), first_shape)
    shape_distance = np.sqrt(((second_shape - first_shape) ** 2).sum(1).mean())
    first_map, second_map = (batch.maps[:, 0].mean(0) for batch in (first_batch, second_batch))
    map_distance = np.linalg.norm(second_map - first_map) / np.linalg.norm(first_map)
    return math.sqrt(shape_distance / SHAPE_DISTANCE_THRESHOLD * map_distance / FACE_MAP_DISTANCE_THRESHOLD)
