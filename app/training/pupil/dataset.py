"""Labeled keyframes, sampled and grouped by the tracker's own code."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...core.arrays import Array
from ...events.grouping import group_cloud
from ...events.keyframes import KeyframeSelector
from ...events.sampling import SUMMARY_SIZE, sample_cloud
from ...events.windows import Window, Windowing
from .config import CloudConfig

_CAUSAL_PROBABILITY = 0.3
_FIXED_WINDOW_PROBABILITY = 0.04


class WindowLabels(NamedTuple):
    """Arrays indexed by `Window.index`."""

    pupil_px: Array  # (n, 2)
    closure: Array
    iris_radius_px: float = np.nan  # NaN if unknown
    has_eye: bool = True


class Targets(NamedTuple):
    """Each tensor has a trailing axis of size 1, or 2 for `position`. Lengths are in the sensor's longer side."""

    position: Tensor
    log_iris_radius: Tensor  # NaN if unknown
    closure: Tensor
    has_eye: Tensor

    @classmethod
    def from_tensor(cls, packed: Tensor) -> Targets:
        return cls(*torch.split(packed, [2, 1, 1, 1], -1))


class WindowSet(NamedTuple):
    """Tensors with one row per keyframe. The keyframes of a recording are consecutive."""

    points: Tensor  # (n, point_count, 4) float16
    groups: Tensor  # (n, total group members) int16: the stages' groups, flattened and concatenated
    point_count: Tensor
    summary: Tensor
    targets: Tensor  # packed `Targets`
    step_index: Tensor
    is_first: Tensor  # the first keyframe of its recording

    @classmethod
    def concatenate(cls, window_sets: Sequence[WindowSet]) -> WindowSet:
        return cls(*map(torch.cat, zip(*window_sets, strict=True)))

    @property
    def window_count(self) -> int:
        return len(self.points)

    def select_rows(self, index: Any) -> WindowSet:
        return WindowSet(*(tensor[index] for tensor in self))

    def move_to(self, device: torch.device) -> WindowSet:
        return WindowSet(*(tensor.to(device) for tensor in self))


def sample_windowing(cloud: CloudConfig, rng: Generator) -> Windowing:
    """Sample the windowing of a training recording, so that one network supports every mode."""
    is_causal = rng.random() < _CAUSAL_PROBABILITY
    return Windowing(is_causal, adaptive=rng.random() > _FIXED_WINDOW_PROBABILITY and cloud.has_adaptive_windows)


def build_window_set(
    windows: Iterable[Window], sensor_px: tuple[int, int], labels: WindowLabels, config: CloudConfig
) -> WindowSet:
    """Convert the labeled keyframes among one recording's `windows`."""
    selector = KeyframeSelector()
    step_indices = []
    clouds = []
    for window in windows:
        if window.index < len(labels.pupil_px) and selector.select_window(window):
            step_indices.append(window.index)
            clouds.append(sample_cloud(window, sensor_px, config.point_count))
    keyframe_count = len(clouds)
    points = np.empty((keyframe_count, config.point_count, 4), np.float16)
    groups = np.empty((keyframe_count, sum(rows * columns for rows, columns in config.stage_shapes)), np.int16)
    for row, cloud in enumerate(clouds):
        points[row] = cloud.points
        groups[row] = np.concatenate(group_cloud(cloud.points, cloud.point_count, config.stage_shapes), axis=None)
    side_px = max(sensor_px)
    targets = [
        labels.pupil_px[step_indices] / side_px,
        np.full(keyframe_count, np.log(labels.iris_radius_px / side_px)),
        labels.closure[step_indices],
        np.full(keyframe_count, labels.has_eye),
    ]
    return WindowSet(
        points=torch.from_numpy(points),
        groups=torch.from_numpy(groups),
        point_count=torch.tensor([cloud.point_count for cloud in clouds], dtype=torch.int64),
        summary=torch.tensor(np.reshape([cloud.summary for cloud in clouds], (keyframe_count, SUMMARY_SIZE))).float(),
        targets=torch.tensor(np.column_stack(targets)).float(),
        step_index=torch.tensor(step_indices, dtype=torch.int64),
        is_first=torch.arange(keyframe_count) == 0,
    )
