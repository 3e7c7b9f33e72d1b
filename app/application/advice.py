"""Detects problems with the head position, the lighting and the frame rate."""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from ..gaze.reason import Reason
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult

MIN_DISTANCE_MM = 350.0
MAX_DISTANCE_MM = 800.0
MAX_HORIZONTAL_OFFSET = 0.26  # from the optical axis, as a fraction of the distance
MAX_VERTICAL_OFFSET = 0.24
BRIGHTNESS_PERCENTILE = 85  # the brighter skin is measured, so that dark skin in good light passes
MIN_FACE_BRIGHTNESS = 45  # gray levels
MIN_BACKLIGHT_BRIGHTNESS = 200
BACKLIGHT_RATIO = 2.6  # of the frame's brightness to the face's
GLARE_RATIO = 1.5  # of a pixel's brightness to the face's
GLARE_FRACTION = 0.03  # of an eye's pixels
MIN_FRAME_RATE_HZ = 20.0
MIN_FRAME_RATE_SAMPLE_COUNT = 9
LIGHTING_INTERVAL_S = 0.2
WINDOW_S = 1.5


class Advice(Enum):
    NO_FACE = auto()
    EYES_OUT_OF_FRAME = auto()
    HEAD_TURNED = auto()
    FROZEN_IMAGE = auto()
    IMAGE_ROTATED = auto()
    IMAGE_MIRRORED = auto()
    EYE_HIDDEN = auto()
    TOO_CLOSE = auto()
    TOO_FAR = auto()
    TOO_FAR_LEFT = auto()
    TOO_FAR_RIGHT = auto()
    TOO_HIGH = auto()
    TOO_LOW = auto()
    BACKLIGHT = auto()
    LOW_LIGHT = auto()
    GLARE = auto()
    EYES_HIDDEN = auto()
    LOW_FRAME_RATE = auto()


_ADVICE_BY_REASON: dict[Reason | None, Advice] = {
    Reason.NO_FACE: Advice.NO_FACE,
    Reason.EYES_OUT_OF_FRAME: Advice.EYES_OUT_OF_FRAME,
    Reason.HEAD_TURNED: Advice.HEAD_TURNED,
    Reason.FROZEN_IMAGE: Advice.FROZEN_IMAGE,
    Reason.IMAGE_ROTATED: Advice.IMAGE_ROTATED,
    Reason.MIRRORED: Advice.IMAGE_MIRRORED,
    Reason.EYE_HIDDEN: Advice.EYE_HIDDEN,
}


class _FrameRecord(NamedTuple):
    time_s: float
    lighting_advice: list[Advice]
    are_eyes_hidden: bool


def get_position_advice(sample: GazeSample) -> Advice | None:
    """The most important problem with the head position in one frame."""
    if sample.reason in _ADVICE_BY_REASON:
        return _ADVICE_BY_REASON[sample.reason]
    if sample.head_z_mm < MIN_DISTANCE_MM:
        return Advice.TOO_CLOSE
    if abs(sample.head_x_mm) > MAX_HORIZONTAL_OFFSET * sample.head_z_mm:
        return Advice.TOO_FAR_RIGHT if sample.head_x_mm > 0 else Advice.TOO_FAR_LEFT
    if abs(sample.head_y_mm) > MAX_VERTICAL_OFFSET * sample.head_z_mm:
        return Advice.TOO_LOW if sample.head_y_mm > 0 else Advice.TOO_HIGH
    return Advice.TOO_FAR if sample.head_z_mm > MAX_DISTANCE_MM else None


class PositioningAdvisor:
    """Image problems are reported only if they persist over `WINDOW_S`, so that the advice does not flicker."""

    def __init__(self) -> None:
        self.image_advice: list[Advice] = []
        self._records: deque[_FrameRecord] = deque()
        self._lighting_advice: list[Advice] = []
        self._lighting_time_s = -math.inf

    def update(self, result: FrameResult) -> list[Advice]:
        """Process the next frame. Returns its position advice, followed by `image_advice`."""
        self._record_frame(result)
        self.image_advice = self._find_persistent_advice()
        position_advice = get_position_advice(result.sample)
        return [position_advice, *self.image_advice] if position_advice else self.image_advice

    def _record_frame(self, result: FrameResult) -> None:
        time_s = result.frame.time_s
        records = self._records
        if records and not 0 <= time_s - records[-1].time_s < WINDOW_S:
            records.clear()
        if not records or time_s - self._lighting_time_s >= LIGHTING_INTERVAL_S:
            self._lighting_advice = _check_lighting(result)
            self._lighting_time_s = time_s
        records.append(_FrameRecord(time_s, self._lighting_advice, result.sample.reason is Reason.EYES_CLOSED))
        while len(records) > 1 and time_s - records[1].time_s >= WINDOW_S:
            records.popleft()

    def _find_persistent_advice(self) -> list[Advice]:
        records = self._records
        span_s = records[-1].time_s - records[0].time_s
        advice = [
            candidate
            for candidate in (Advice.BACKLIGHT, Advice.LOW_LIGHT, Advice.GLARE)
            if sum(candidate in record.lighting_advice for record in records) > len(records) / 2
        ]
        if not advice and span_s >= WINDOW_S and all(record.are_eyes_hidden for record in records):
            advice.append(Advice.EYES_HIDDEN)
        if len(records) >= MIN_FRAME_RATE_SAMPLE_COUNT or span_s >= WINDOW_S:
            interval_s = np.median(np.diff([record.time_s for record in records]))
            if interval_s > 1 / MIN_FRAME_RATE_HZ:
                advice.append(Advice.LOW_FRAME_RATE)
        return advice


def _check_lighting(result: FrameResult) -> list[Advice]:
    thumbnail = cv2.cvtColor(result.frame.image_bgr[::16, ::16], cv2.COLOR_BGR2GRAY)
    frame_brightness = np.percentile(thumbnail, BRIGHTNESS_PERCENTILE)
    if result.face_crops is None:
        return [Advice.LOW_LIGHT] if frame_brightness < MIN_FACE_BRIGHTNESS else []
    face, *eyes = result.face_crops.crops
    side = len(face)
    face_brightness = np.percentile(face[side // 4 : -side // 4, side // 4 : -side // 4], BRIGHTNESS_PERCENTILE)
    advice = []
    if frame_brightness > max(MIN_BACKLIGHT_BRIGHTNESS, BACKLIGHT_RATIO * face_brightness):
        advice.append(Advice.BACKLIGHT)
    elif face_brightness < MIN_FACE_BRIGHTNESS:
        advice.append(Advice.LOW_LIGHT)
    glare_threshold = np.clip(GLARE_RATIO * face_brightness, 150, 250)
    eye_region = np.s_[side // 4 : -side // 4, side // 6 : -side // 6]
    if any((eye[eye_region] > glare_threshold).mean() > GLARE_FRACTION for eye in eyes):
        advice.append(Advice.GLARE)
    return advice
