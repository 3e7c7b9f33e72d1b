"""The per-window part of FAPNet and PEPNet (Lin, Ren and Cheng, 2024): hierarchical aggregation of a point cloud.

Unlike in the paper, each group votes for the pupil position relative to its centroid, which makes the encoder
equivariant to translation, and a small head refines the result. Positions are in lengths of the sensor's longer side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TYPICAL_LOG_IRIS_RADIUS = -2.3
_GROUP_RADII = (0.02, 0.06, 0.12)  # normalize each stage's offsets to a magnitude of about 1
_REFINER_WIDTH = 64
_POINT_FEATURE_COUNT = 2  # time and polarity


class Estimate(NamedTuple):
    """Each tensor has a trailing axis of size 1, or 2 for `position`."""

    position: Tensor
    log_spread: Tensor  # log of the predicted position error
    log_iris_radius: Tensor
    closed_logit: Tensor
    eye_logit: Tensor

    @classmethod
    def from_tensor(cls, packed: Tensor) -> Estimate:
        return cls(*torch.split(packed, [2, 1, 1, 1, 1], -1))

    def to_tensor(self) -> Tensor:
        return torch.cat(self, -1)


class EncoderOutput(NamedTuple):
    features: Tensor  # (n, width)
    estimate: Estimate
    votes: Tensor  # (n, groups, 2)
    coarse_position: Tensor  # (n, 2), before refinement


class _ResidualMlp(nn.Module):
    """The paper's extractor."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, width // 2, bias=False),
            nn.BatchNorm1d(width // 2),
            nn.ReLU(inplace=True),
            nn.Linear(width // 2, width, bias=False),
            nn.BatchNorm1d(width),
        )

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(features + self.layers(features.flatten(0, -2)).view_as(features), inplace=True)


def _gather_groups(values: Tensor, members: Tensor) -> Tensor:
    """Index (n, points, channels) `values` with (n, groups, k) `members`, giving (n, groups, k, channels)."""
    batch_size, point_count, channel_count = values.shape
    indices = members + point_count * torch.arange(batch_size, device=values.device)[:, None, None]
    return values.flatten(0, 1).index_select(0, indices.flatten()).view(*members.shape, channel_count)


class _Stage(nn.Module):
    """Grouping, followed by intra-group aggregation."""

    def __init__(self, input_width: int, width: int, radius: float) -> None:
        super().__init__()
        self.radius = radius
        self.scale = nn.Parameter(torch.ones(input_width))
        self.shift = nn.Parameter(torch.zeros(input_width))
        self.feature_embedding = nn.Identity() if 2 * input_width == width else nn.Linear(2 * input_width, width)
        self.offset_embedding = nn.Linear(2, width)
        self.point_mlp = _ResidualMlp(width)
        self.attention = nn.Linear(width, 1)
        self.group_mlp = _ResidualMlp(width)

    def forward(self, features: Tensor, positions: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features and the centroid position of each group."""
        member_features = _gather_groups(features, members)
        member_positions = _gather_groups(positions, members)
        centroids = _gather_groups(features, members[..., :1])
        differences = member_features - centroids
        deviation = differences[:, ::4].float().square().mean((1, 2, 3), keepdim=True).add(1e-4).sqrt()
        standardized_features = self.shift.to(differences.dtype) + differences * (self.scale / deviation).to(
            differences.dtype
        )
        # The linear layers receive 2D inputs, for which ONNX Runtime fuses the bias into the product.
        offsets = ((member_positions - member_positions[:, :, :1]) / self.radius).flatten(0, 2)
        hidden = self.feature_embedding(
            torch.cat([standardized_features, centroids.expand_as(member_features)], -1).flatten(0, 2)
        )
        hidden = self.point_mlp(hidden + self.offset_embedding(offsets))
        group_size = members.shape[2]
        weights = self.attention(hidden).view(-1, 1, group_size).softmax(2).to(hidden.dtype)
        pooled_features = (weights @ hidden.unflatten(0, (-1, group_size)))[:, 0]
        return self.group_mlp(pooled_features).unflatten(0, (-1, members.shape[1])), member_positions[:, :, 0]


class _Refiner(nn.Module):
    """Refines a position from the distance and direction of each first-stage group."""

    def __init__(self, group_width: int, window_width: int) -> None:
        super().__init__()
        self.group_embedding = nn.Linear(group_width, _REFINER_WIDTH)
        self.window_embedding = nn.Linear(window_width, _REFINER_WIDTH)
        self.offset_embedding = nn.Linear(5, _REFINER_WIDTH)
        self.mlp = _ResidualMlp(_REFINER_WIDTH)
        self.attention = nn.Linear(_REFINER_WIDTH, 1)
        self.correction = nn.Linear(_REFINER_WIDTH, 3)

    def forward(
        self, group_features: Tensor, group_positions: Tensor, window_features: Tensor, position: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the refined position and (n, _REFINER_WIDTH) features."""
        offsets = (group_positions - position[:, None]) / 0.1
        distance = offsets.square().sum(2, keepdim=True).add(0.01).sqrt()
        direction = offsets / distance
        geometry = self.offset_embedding(torch.cat([offsets.clamp(-3, 3), direction, 2 * distance.clamp(max=3) - 2], 2))
        hidden = self.group_embedding(group_features) + self.window_embedding(window_features)[:, None] + 2 * geometry
        hidden = self.mlp(hidden.relu()).float()
        with torch.autocast(hidden.device.type, enabled=False):
            weights = (self.attention(hidden) - distance).softmax(1)
            cartesian, radial = torch.split(self.correction(hidden), [2, 1], 2)
            correction = (weights * (cartesian + radial * direction)).sum(1)
        return position + 0.03 * correction, (weights * hidden).sum(1)


class WindowEncoder(nn.Module):
    def __init__(self, widths: tuple[int, int, int]) -> None:
        super().__init__()
        width = widths[-1]
        input_widths = (_POINT_FEATURE_COUNT, *widths[:-1])
        self.stages = nn.ModuleList(map(_Stage, input_widths, widths, _GROUP_RADII, strict=True))
        self.position_embedding = nn.Linear(2, width)
        self.inter_group_lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(width, 1)
        self.vote_head = nn.Linear(width, 2)
        self.refiner = _Refiner(widths[0], width)
        self.context_scale = nn.Parameter(torch.zeros(width))
        self.spread_head = nn.Linear(width + 1, 1)
        self.attribute_head = nn.Linear(width, 3)

    def forward(self, points: Tensor, groups: Sequence[Tensor]) -> EncoderOutput:
        """`points` and `groups` are batches of the results of `sample_cloud` and `group_cloud`."""
        levels = [(torch.stack([2 * points[..., 0], points[..., 3]], -1), points[..., 1:3])]
        for stage, members in zip(self.stages, groups, strict=True):
            levels.append(stage(*levels[-1], members.long()))
        group_features, positions = levels[-1]
        with torch.autocast(points.device.type, enabled=False):
            hidden = group_features + self.position_embedding((positions - positions.mean(1, keepdim=True)) / 0.15)
            hidden = hidden + self.inter_group_lstm(hidden)[0]
            weights = self.attention(hidden).softmax(1)
            votes = positions + 0.1 * self.vote_head(hidden)
            features = (weights * hidden).sum(1)
            coarse_position = (weights * votes).sum(1)
        position, refiner_features = self.refiner(*levels[1], features, coarse_position.detach())
        with torch.autocast(points.device.type, enabled=False):
            features = features + refiner_features.repeat(1, features.shape[1] // _REFINER_WIDTH)
            features = features + self.context_scale * hidden.mean(1)
            vote_variance = (weights * (votes - position[:, None]).square()).sum((1, 2))[:, None].detach()
            log_spread = 0.3 * self.spread_head(torch.cat([features, vote_variance.add(1e-5).log() + 7], 1)) - 3
            radius, closed_logit, eye_logit = torch.split(self.attribute_head(features), 1, 1)
        estimate = Estimate(position, log_spread, TYPICAL_LOG_IRIS_RADIUS + 0.05 * radius, closed_logit, eye_logit)
        return EncoderOutput(features, estimate, votes, coarse_position)
