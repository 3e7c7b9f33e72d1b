"""The rules that decide whether a frame has gaze. Every `Reason` is assigned in this module."""

import math

from ..core.arrays import Array
from ..core.screen import Screen
from ..face.pose import EYE_CORNERS
from ..face.repetition import ImageStatus, RepetitionDetector
from .blinks import BlinkDetector
from .features import EYE_PROBABILITY_THRESHOLD, Eye, Features, Observation
from .reason import Reason

MAX_HEAD_YAW_DEG = 55.0  # beyond it the nose occludes one eye, and the training data has no such faces
MAX_ROLL_DEG = 60.0  # beyond it the camera is more probably rotated than the head, so the geometry is wrong
HIDDEN_PROBABILITY_RATIO = 0.08  # of the other eye's probability

_IMAGE_REASONS = {ImageStatus.NEW: None, ImageStatus.REPEATED: Reason.REPEATED, ImageStatus.FROZEN: Reason.FROZEN_IMAGE}
_CORNER_INDICES = EYE_CORNERS.ravel()


class ValidityChecker:
    """The rules that do not depend on a profile, for the frames of one source in time order."""

    def __init__(self, screen: Screen) -> None:
        self._repetitions = RepetitionDetector()
        self._blinks = BlinkDetector(screen)

    def check_image(self, frame_bgr: Array, time_s: float, landmarks_px: Array | None) -> Reason | None:
        """The rules that precede the gaze network. Call this for every frame."""
        status = self._repetitions.classify(frame_bgr, time_s, landmarks_px)
        if status is not ImageStatus.NEW:
            self._blinks.repeat_frame(time_s)
        return Reason.NO_FACE if landmarks_px is None else _IMAGE_REASONS[status]

    def check_face(
        self, features: Features, landmarks_px: Array, frame_px: tuple[int, int], time_s: float
    ) -> tuple[Reason | None, float]:
        """The reason, if any, and `Observation.confidence`."""
        confidence = self._blinks.estimate_confidence(features, time_s)
        width_px, height_px = frame_px
        if abs(features.roll_rad) > math.radians(MAX_ROLL_DEG):
            return Reason.IMAGE_ROTATED, confidence
        if not all(0 <= x <= width_px and 0 <= y <= height_px for x, y, _ in landmarks_px[_CORNER_INDICES].tolist()):
            return Reason.EYES_OUT_OF_FRAME, confidence
        if abs(features.cues[0]) > math.sin(math.radians(MAX_HEAD_YAW_DEG)):
            return Reason.HEAD_TURNED, confidence
        return (None if confidence else Reason.EYES_CLOSED), confidence


def mask_hidden_eyes(eye_probabilities: Array) -> Array:
    """(..., 2) whether each eye is occluded while the other is visible. Low lids affect both eyes, and do not count."""
    other_eye_probabilities = eye_probabilities[..., ::-1]
    return (eye_probabilities < HIDDEN_PROBABILITY_RATIO * other_eye_probabilities) & (
        other_eye_probabilities >= EYE_PROBABILITY_THRESHOLD
    )


def check_observation(observation: Observation, required_eyes: frozenset[Eye]) -> Reason | None:
    """The final reason for a frame, given the eyes of the image without which the calibrator is invalid."""
    if observation.reason or not observation.features:
        return observation.reason
    if observation.is_flipped:
        return Reason.MIRRORED
    if required_eyes and any(mask_hidden_eyes(observation.features.eye_probabilities)[eye] for eye in required_eyes):
        return Reason.EYE_HIDDEN
    return None
