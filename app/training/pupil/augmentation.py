"""Data augmentation: reflection, rotation, scaling and time reversal. All of them preserve the cached groups."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .config import CloudConfig
from .dataset import Targets, WindowSet

_ARBITRARY_ROTATION_PROBABILITY = 0.35
_REVERSAL_PROBABILITY = 0.5


class Batch(NamedTuple):
    points: Tensor
    groups: list[Tensor]
    targets: Targets
    is_reversed: Tensor


def augment_windows(windows: WindowSet, cloud: CloudConfig, transform_indices: Tensor) -> Batch:
    """Transform `windows` at random. Equal `transform_indices` (below the window count) select the same transform.

    Time reversal, the paper's trajectory inversion, also inverts the polarity. It applies to centered windows only,
    and the caller must reverse the order of the windows.
    """
    device = windows.points.device
    uniform_samples = torch.rand(windows.window_count, 4, device=device)[transform_indices].T
    normal_samples = torch.randn(windows.window_count, 3, device=device)[transform_indices].T
    angle = torch.where(
        uniform_samples[0] < _ARBITRARY_ROTATION_PROBABILITY, 2 * math.pi * uniform_samples[1], 0.12 * normal_samples[0]
    )
    log_scale = 0.1 * normal_samples[1]
    x_scale = (log_scale + 0.03 * normal_samples[2]).exp() * torch.where(uniform_samples[2] < 0.5, -1, 1)
    y_scale = (log_scale - 0.03 * normal_samples[2]).exp()
    x_axis = x_scale[:, None] * torch.stack([angle.cos(), angle.sin()], 1)
    y_axis = y_scale[:, None] * torch.stack([-angle.sin(), angle.cos()], 1)
    is_causal = windows.summary[:, 2] > 0
    is_reversed = (uniform_samples[3] < _REVERSAL_PROBABILITY) & ~is_causal
    time_sign = torch.where(is_reversed, -1, 1)[:, None, None]

    t, x, y, polarity = torch.split(windows.points.float(), 1, 2)
    points = torch.cat([time_sign * t, x * x_axis[:, None] + y * y_axis[:, None], time_sign * polarity], 2)
    groups = split_groups(windows.groups, cloud)
    # Only the last stage's order matters: the inter-group LSTM reads it.
    groups[-1] = torch.where(is_reversed[:, None, None], groups[-1].flip(1), groups[-1])
    targets = Targets.from_tensor(windows.targets)
    targets = targets._replace(
        position=targets.position[:, :1] * x_axis + targets.position[:, 1:] * y_axis,
        log_iris_radius=targets.log_iris_radius + log_scale[:, None],
    )
    return Batch(points, groups, targets, is_reversed)


def split_groups(flat_groups: Tensor, cloud: CloudConfig) -> list[Tensor]:
    """Convert `WindowSet.groups` into one (n, group count, group size) tensor per stage."""
    stages = torch.split(flat_groups, [math.prod(shape) for shape in cloud.stage_shapes], 1)
    return [members.reshape(-1, *shape) for members, shape in zip(stages, cloud.stage_shapes, strict=True)]
