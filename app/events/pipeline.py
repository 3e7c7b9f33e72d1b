"""Converts windows to pupil samples: keyframe extraction, one or two passes of the network, and fusion."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .grouping import group_cloud
from .keyframes import KeyframeSelector
from .model import Column, Keyframe, ModelPass, PupilModel
from .sample import PupilSample
from .sampling import sample_cloud
from .windows import STEP_US, Window

# A stationary eye produces only noise, so the last estimate is reused until this timeout after the last clustered
# events. It is then NaN.
HOLD_TIMEOUT_S = 3.0
# The eye is present from when its probability exceeds the first threshold until it falls below the second.
EYE_ONSET_PROBABILITY = 0.8
EYE_OFFSET_PROBABILITY = 0.2
MAX_ONSET_SPREAD = 0.04  # the onset also needs a located pupil; in lengths of the sensor's longer side
# The backward pass restarts for each block, WARM_UP_STEP_COUNT steps after the block's end. That bounds the memory.
BLOCK_STEP_COUNT = 1000
WARM_UP_STEP_COUNT = 200
_CAUSAL_BLOCK_STEP_COUNT = 100
_MISSING = (math.nan,) * 5


class WindowBounds(NamedTuple):
    length_ms: int
    start_s: float  # since the stream's first event
    end_s: float

    @classmethod
    def from_window(cls, window: Window) -> WindowBounds:
        end_us = window.index * STEP_US + window.end_us - window.time_us
        return cls(window.length_us // 1000, (end_us - window.length_us) / 1e6, end_us / 1e6)


class _Step(NamedTuple):
    step_index: int
    event_count: int
    bounds: WindowBounds  # of the keyframe in effect, or of the step's own window after a timeout
    keyframe: Keyframe | None
    has_timed_out: bool


class PupilPipeline:
    """Tracks one stream of windows. Each returned iterator must be exhausted before the next call."""

    def __init__(self, model: PupilModel, sensor_px: tuple[int, int], is_causal: bool) -> None:
        self._model = model
        self._sensor_px = sensor_px
        self._is_causal = is_causal
        self._selector = KeyframeSelector()
        self._forward_pass = ModelPass(model)
        self._pending_steps: list[_Step] = []
        self._last_clustered_us = -math.inf
        self._keyframe_bounds = WindowBounds(0, 0, 0)
        self._estimate: tuple[float, ...] = _MISSING
        self._eye_probability = math.nan
        self._has_eye = False

    def push_windows(self, windows: Iterable[Window]) -> Iterator[PupilSample]:
        """Yield the samples that are final: in causal mode, one for each window."""
        block_size = _CAUSAL_BLOCK_STEP_COUNT if self._is_causal else BLOCK_STEP_COUNT
        buffer_size = block_size if self._is_causal else block_size + WARM_UP_STEP_COUNT
        for window in windows:
            self._pending_steps.append(self._prepare_step(window))
            if len(self._pending_steps) == buffer_size:
                yield from self._process_block(block_size)
        if self._is_causal:
            yield from self.finish()

    def finish(self) -> Iterator[PupilSample]:
        """Yield the samples of all pending windows."""
        return self._process_block(len(self._pending_steps))

    def _prepare_step(self, window: Window) -> _Step:
        cloud = None
        if self._selector.select_window(window):
            cloud = sample_cloud(window, self._sensor_px, self._model.point_count)
            if cloud.is_clustered:
                self._last_clustered_us = window.time_us
        if window.time_us - self._last_clustered_us > HOLD_TIMEOUT_S * 1e6:
            return _Step(window.index, window.step_event_count, WindowBounds.from_window(window), None, True)
        keyframe = None
        if cloud:
            groups = group_cloud(cloud.points, cloud.point_count, self._model.stage_shapes)
            keyframe = Keyframe(window.index, cloud, groups)
            self._keyframe_bounds = WindowBounds.from_window(window)
        return _Step(window.index, window.step_event_count, self._keyframe_bounds, keyframe, False)

    def _process_block(self, step_count: int) -> Iterator[PupilSample]:
        block, self._pending_steps = self._pending_steps[:step_count], self._pending_steps[step_count:]
        estimates = iter(self._run_passes(_get_keyframes(block), _get_keyframes(self._pending_steps)).tolist())
        for step in block:
            if step.has_timed_out:
                self._estimate = _MISSING
                self._eye_probability = math.nan
            elif step.keyframe:
                self._update_estimate(next(estimates))
            x, y, spread_px, closed_probability, iris_radius_px = self._estimate
            yield PupilSample(
                time_s=step.step_index * STEP_US / 1e6,
                x=x,
                y=y,
                spread_px=spread_px,
                closed_probability=closed_probability,
                window_ms=step.bounds.length_ms,
                events=step.event_count,
                window_start_s=step.bounds.start_s,
                window_end_s=step.bounds.end_s,
                eye_probability=self._eye_probability,
                iris_radius_px=iris_radius_px,
            )

    def _run_passes(self, keyframes: list[Keyframe], warm_up_keyframes: list[Keyframe]) -> Array:
        if self._is_causal or not keyframes:
            return self._forward_pass.process_keyframes(keyframes)
        backward_pass = ModelPass(self._model, is_backward=True)
        with ThreadPoolExecutor(1) as executor:
            backward_future = executor.submit(backward_pass.process_keyframes, (keyframes + warm_up_keyframes)[::-1])
            forward_estimates = self._forward_pass.process_keyframes(keyframes)
            return fuse_estimates(forward_estimates, backward_future.result()[::-1][: len(keyframes)])

    def _update_estimate(self, estimate: Sequence[float]) -> None:
        self._eye_probability = _compute_sigmoid(estimate[Column.EYE_LOGIT])
        spread = math.exp(estimate[Column.LOG_SPREAD])
        if self._has_eye:
            self._has_eye = self._eye_probability > EYE_OFFSET_PROBABILITY
        else:
            self._has_eye = self._eye_probability > EYE_ONSET_PROBABILITY and spread < MAX_ONSET_SPREAD
        if not self._has_eye:
            self._estimate = _MISSING
            return
        width_px, height_px = self._sensor_px
        side_px = max(self._sensor_px)
        self._estimate = (
            min(max(side_px * estimate[Column.X], 0.0), width_px - 1.0),
            min(max(side_px * estimate[Column.Y], 0.0), height_px - 1.0),
            side_px * spread,
            _compute_sigmoid(estimate[Column.CLOSED_LOGIT]),
            side_px * math.exp(estimate[Column.LOG_IRIS_RADIUS]),
        )


def fuse_estimates(forward: Array, backward: Array) -> Array:
    """Combine two (n, 6) arrays of estimates: the classifiers' logits equally, the rest by inverse variance.

    Both passes use the same events, so their errors are correlated and the fused spread is a weighted mean.
    """
    forward_weight = 0.5 + 0.5 * np.tanh(backward[:, [Column.LOG_SPREAD]] - forward[:, [Column.LOG_SPREAD]])
    is_logit = np.isin(np.arange(len(Column)), [Column.CLOSED_LOGIT, Column.EYE_LOGIT])
    return np.asarray(backward + np.where(is_logit, 0.5, forward_weight) * (forward - backward))


def _get_keyframes(steps: Iterable[_Step]) -> list[Keyframe]:
    return [step.keyframe for step in steps if step.keyframe]


def _compute_sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
