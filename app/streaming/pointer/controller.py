"""Computes the gaze pointer's position and dwell clicks. Gaze sets the coarse position, and head rotation refines it.

This is MAGIC pointing (Zhai, Morimoto and Ihde, 1999), with the head as the fine input.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.clock import MAX_FRAME_GAP_S
from ...core.screen import Screen
from ...tracking.sample import GazeSample
from ..fixations import FixationDetector

DEFAULT_DWELL_S = 1.2
JUMP_DISTANCE_MM = 50.0  # a smaller gaze shift may be the tracker's error
MIN_JUMP_FIXATION_S = 0.2
HEAD_GAIN_MM_PER_DEG = 8.0
HEAD_DEAD_ZONE_DEG = 0.4  # exceeds the noise of the smoothed head pose
HEAD_SMOOTHING_S = 0.15
DWELL_RADIUS_MM = 6.0
MOUSE_PRIORITY_S = 1.5
MAX_BLINK_S = 2 * MAX_FRAME_GAP_S  # a shorter loss of gaze suspends a dwell, and a longer one cancels it


@dataclass(frozen=True)
class PointerStep:
    """The pointer action for one sample."""

    move_to: tuple[float, float] | None = None  # a screen point
    dwell_progress: float = 0.0  # 0 to 1
    should_click: bool = False


class PointerController:
    """A dwell starts only after gaze or the head has moved the pointer, so a stationary gaze clicks at most once.

    A pointer that the mouse has placed neither moves nor clicks until the next gaze jump.
    """

    def __init__(self, dwell_s: float | None = DEFAULT_DWELL_S) -> None:
        """With a `dwell_s` of None it never clicks."""
        self._dwell_s = dwell_s
        self._fixations = FixationDetector()
        self._gaze_anchor_mm: Array | None = None  # the gaze for which the pointer was last placed
        self._is_placed_by_mouse = False
        self._smoothed_head_deg = np.zeros(2)
        self._applied_head_deg = np.zeros(2)
        self._dwell_anchor_mm = np.full(2, math.inf)
        self._dwell_elapsed_s: float | None = None
        self._last_sample_s = self._last_mouse_s = -math.inf

    def update(
        self, sample: GazeSample, screen: Screen, pointer: tuple[float, float], is_mouse_active: bool
    ) -> PointerStep:
        """`pointer` is the desktop pointer's current screen point."""
        size_mm = screen.size_mm
        fixation = self._fixations.update(sample, screen)
        if is_mouse_active:
            self._last_mouse_s = sample.time_s
            self._is_placed_by_mouse = True
        has_mouse_priority = sample.time_s - self._last_mouse_s < MOUSE_PRIORITY_S
        interval_s = sample.time_s - self._last_sample_s
        if has_mouse_priority or (sample.valid and not sample.on_screen) or not 0 < interval_s <= MAX_BLINK_S:
            self._dwell_elapsed_s = None
        if not sample.on_screen:
            return PointerStep(dwell_progress=self._get_dwell_progress())
        self._last_sample_s = sample.time_s
        head_shift_mm = self._measure_head_shift_mm(sample, interval_s)
        gaze_mm = np.array([sample.x, sample.y]) * size_mm
        pointer_mm = np.array(pointer) * size_mm
        if has_mouse_priority:
            self._gaze_anchor_mm = gaze_mm
            return PointerStep()

        if self._gaze_anchor_mm is None or self._exceeds_jump_distance(gaze_mm, self._gaze_anchor_mm, pointer_mm):
            self._dwell_elapsed_s = None
            if not fixation or fixation.duration_s < MIN_JUMP_FIXATION_S:
                return PointerStep()
            new_pointer_mm = self._gaze_anchor_mm = np.array([fixation.x, fixation.y]) * size_mm
            self._is_placed_by_mouse = False
            self._dwell_anchor_mm = np.full(2, math.inf)
        elif self._is_placed_by_mouse:
            return PointerStep()
        else:
            new_pointer_mm = (pointer_mm + head_shift_mm).clip(0, size_mm)
        move_to = None
        if (new_pointer_mm != pointer_mm).any():
            x, y = (new_pointer_mm / size_mm).clip(0, 1).tolist()
            move_to = x, y
        progress = self._advance_dwell(new_pointer_mm, interval_s)
        return PointerStep(move_to, progress, should_click=progress >= 1)

    @staticmethod
    def _exceeds_jump_distance(gaze_mm: Array, anchor_mm: Array, pointer_mm: Array) -> bool:
        """The anchor includes the tracker's local error, so a refined pointer does not jump back."""
        return min(math.dist(gaze_mm, anchor_mm), math.dist(gaze_mm, pointer_mm)) > JUMP_DISTANCE_MM

    def _measure_head_shift_mm(self, sample: GazeSample, interval_s: float) -> Array:
        """The head's rotation since the last sample, after smoothing and a backlash of `HEAD_DEAD_ZONE_DEG`."""
        head_deg = np.array([sample.head_yaw_deg, sample.head_pitch_deg])
        if not 0 < interval_s < MAX_FRAME_GAP_S:
            self._smoothed_head_deg = self._applied_head_deg = head_deg
        else:
            weight = -math.expm1(-interval_s / HEAD_SMOOTHING_S)
            self._smoothed_head_deg = self._smoothed_head_deg + weight * (head_deg - self._smoothed_head_deg)
        difference_deg = self._smoothed_head_deg - self._applied_head_deg
        shift_deg = difference_deg - difference_deg.clip(-HEAD_DEAD_ZONE_DEG, HEAD_DEAD_ZONE_DEG)
        self._applied_head_deg = self._applied_head_deg + shift_deg
        return np.asarray(HEAD_GAIN_MM_PER_DEG * shift_deg)

    def _advance_dwell(self, pointer_mm: Array, interval_s: float) -> float:
        if math.dist(pointer_mm, self._dwell_anchor_mm) > DWELL_RADIUS_MM:
            self._dwell_anchor_mm = pointer_mm
            self._dwell_elapsed_s = 0.0
        elif self._dwell_elapsed_s is not None and 0 < interval_s < MAX_FRAME_GAP_S:
            self._dwell_elapsed_s += interval_s
        progress = self._get_dwell_progress()
        if progress >= 1:
            self._dwell_elapsed_s = None
        return progress

    def _get_dwell_progress(self) -> float:
        return min(self._dwell_elapsed_s / self._dwell_s, 1.0) if self._dwell_s and self._dwell_elapsed_s else 0.0
