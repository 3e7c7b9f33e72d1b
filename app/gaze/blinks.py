"""Distinguishes closed eyes from lids that are low because of downward gaze."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..core.clock import MAX_FRAME_GAP_S
from ..core.screen import CAMERA_ON_TOP_MM, Screen
from .features import EYE_PROBABILITY_THRESHOLD, Features

MAX_BLINK_DURATION_S = 0.4
CLOSED_PROBABILITY = 0.05
LOW_LID_PROBABILITY = 0.5
STILL_LOW_LID_PROBABILITY = 0.75  # hysteresis: the threshold if the previous frame was closed
OPEN_PROBABILITY = 0.85
NARROW_APERTURE_RATIO = 0.55  # of the distance between the lid landmarks before the closure
STILL_NARROW_APERTURE_RATIO = 0.7

# Closed lids give an estimate below the screen. These thresholds are angles beyond its bottom edge.
CLOSED_ANGLE_DEG = 8.0
# A lower threshold applies after a sudden drop in probability, and while the eyes stay closed. It depends on the angle
# between the camera and that edge: gaze on the screen lowers the lids over the eyes only if that angle is large.
EDGE_DEPRESSIONS_DEG = (27.0, 34.0)
IN_BLINK_CLOSED_ANGLES_DEG = (-2.5, 4.5)

# Moving lids bias the estimate downward, so these factors lower the confidence of the frames at a blink's edges.
LID_CLOSING_DURATION_S = 0.11
LID_OPENING_DURATION_S = 0.25
SPREAD_TOLERANCE = 1.08  # frame-to-frame variation of the predicted error
PROBABILITY_EXPONENT = 8
SPREAD_EXPONENT = 12
OPENING_EXPONENT = 3
MAX_DOWNWARD_STEP_DEG = 4.0  # a larger step is a blink's onset or a saccade; only the next frame distinguishes them
DOWNWARD_STEP_CONFIDENCE = 0.05
MIN_CONFIDENCE = 1e-3


class _Frame(NamedTuple):
    time_s: float
    low_probability: float
    high_probability: float
    spread_mm: float
    aperture: float  # of the wider eye
    edge_depression_deg: float  # from the line to the camera down to the screen's bottom edge
    angle_deg: float  # from that edge down to the estimate


class BlinkDetector:
    """Blink detector. One frame is ambiguous, but a blink is sudden and its estimate is below the screen."""

    def __init__(self, screen: Screen) -> None:
        self._height_mm = screen.height_mm
        self._frames: deque[_Frame] = deque()
        self._last_frame_s = -math.inf
        self._last_closed_s = -math.inf
        self._open_spread_mm = math.inf
        self._open_aperture = 0.0

    def estimate_confidence(self, features: Features, time_s: float) -> float:
        """0 for closed eyes, 1 for steadily open ones, and a low value while the lids close or open."""
        if not 0 < time_s - self._last_frame_s < MAX_FRAME_GAP_S:
            self._frames.clear()
            self._last_closed_s = -math.inf
        was_closed = bool(self._frames) and self._last_closed_s == self._last_frame_s
        self._last_frame_s = time_s
        frame = self._measure_frame(features, time_s)
        self._frames.append(frame)
        while time_s - self._frames[0].time_s > MAX_BLINK_DURATION_S:
            self._frames.popleft()
        if time_s - self._last_closed_s > LID_OPENING_DURATION_S:
            closing_frames = (
                past_frame for past_frame in self._frames if time_s - past_frame.time_s <= LID_CLOSING_DURATION_S
            )
            self._open_spread_mm = min(past_frame.spread_mm for past_frame in closing_frames)
            self._open_aperture = max(past_frame.aperture for past_frame in self._frames)

        probability_ratio = frame.high_probability / max(
            1e-6, *(past_frame.high_probability for past_frame in self._frames)
        )
        aperture_ratio = STILL_NARROW_APERTURE_RATIO if was_closed else NARROW_APERTURE_RATIO
        is_narrow = frame.aperture < aperture_ratio * self._open_aperture
        has_low_lid = frame.low_probability < (STILL_LOW_LID_PROBABILITY if was_closed else LOW_LID_PROBABILITY)
        if (
            frame.high_probability < CLOSED_PROBABILITY
            or probability_ratio < EYE_PROBABILITY_THRESHOLD
            or ((has_low_lid or is_narrow) and frame.angle_deg > self._get_closed_angle_deg(frame, is_narrow))
        ):
            self._last_closed_s = time_s
            return 0.0
        return max(MIN_CONFIDENCE, probability_ratio**PROBABILITY_EXPONENT * self._compute_lid_motion_factor(frame))

    def repeat_frame(self, time_s: float) -> None:
        """Register a repetition of the previous image, which neither interrupts the video nor ends a closure."""
        if self._last_closed_s == self._last_frame_s:
            self._last_closed_s = time_s
        self._last_frame_s = time_s

    def _measure_frame(self, features: Features, time_s: float) -> _Frame:
        """The estimate assumes a camera on top of the screen, so the angle is a lower bound for any other position."""
        low_probability, high_probability = sorted(features.eye_probabilities.tolist())
        spreads_mm = features.eye_spreads_mm if features.has_per_eye_estimates else features.spread_mm
        spread_mm = math.prod(spreads_mm.ravel().tolist()) ** (1 / spreads_mm.size)
        *_, right_upper, right_lower, _, _, left_upper, left_lower = features.cues.tolist()
        aperture = max(right_lower - right_upper, left_lower - left_upper)
        _, eye_y_mm, eye_z_mm = features.position_mm.tolist()
        camera_deg, edge_deg, estimate_deg = (
            math.degrees(math.atan2(y * self._height_mm - CAMERA_ON_TOP_MM[1] - eye_y_mm, eye_z_mm))
            for y in (CAMERA_ON_TOP_MM[1] / self._height_mm, 1, float(features.estimate[1]))
        )
        return _Frame(
            time_s,
            low_probability,
            high_probability,
            spread_mm,
            aperture,
            edge_deg - camera_deg,
            estimate_deg - edge_deg,
        )

    def _get_closed_angle_deg(self, frame: _Frame, is_narrow: bool) -> float:
        has_dropped = is_narrow or any(past_frame.low_probability > OPEN_PROBABILITY for past_frame in self._frames)
        if not has_dropped and frame.time_s - self._last_closed_s > MAX_BLINK_DURATION_S:
            return CLOSED_ANGLE_DEG
        if frame.high_probability > OPEN_PROBABILITY and not is_narrow:  # the other eye may only be occluded
            return max(IN_BLINK_CLOSED_ANGLES_DEG)
        return float(np.interp(frame.edge_depression_deg, EDGE_DEPRESSIONS_DEG, IN_BLINK_CLOSED_ANGLES_DEG))

    def _compute_lid_motion_factor(self, frame: _Frame) -> float:
        spread_ratio = min(1.0, SPREAD_TOLERANCE * self._open_spread_mm / frame.spread_mm)
        opening_progress = min(1.0, (frame.time_s - self._last_closed_s) / LID_OPENING_DURATION_S)
        factor = spread_ratio**SPREAD_EXPONENT * opening_progress**OPENING_EXPONENT
        if len(self._frames) > 1:
            previous_frame = self._frames[-2]
            is_consecutive = frame.time_s - previous_frame.time_s < LID_CLOSING_DURATION_S / 2
            if is_consecutive and frame.angle_deg - previous_frame.angle_deg > MAX_DOWNWARD_STEP_DEG:
                factor *= DOWNWARD_STEP_CONFIDENCE
        return factor
