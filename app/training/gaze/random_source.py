"""Random augmentation parameters, shaped to broadcast over a batch of crops."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class RandomSource:
    """Each tensor has `row_count` rows, of which every `repeats` consecutive ones are equal."""

    row_count: int
    repeats: int
    side: int
    device: torch.device

    def sample_uniform(self, channels: int = 1) -> Tensor:
        """(rows, channels, 1, 1) from 0 to 1."""
        return self._repeat(torch.rand(self.row_count // self.repeats, channels, 1, 1, device=self.device))

    def sample_normal(self, channels: int = 1) -> Tensor:
        return self._repeat(torch.randn(self.row_count // self.repeats, channels, 1, 1, device=self.device))

    def sample_mask(self, probability: float, channels: int = 1) -> Tensor:
        return self.sample_uniform(channels) < probability

    def sample_field(self, channels: int, cells: int) -> Tensor:
        """(rows, channels, side, side) smooth noise, with `cells` independent values along each side."""
        basis = _get_interpolation_basis(cells, self.side, self.device)
        values = torch.randn(self.row_count // self.repeats, channels, cells, cells, device=self.device)
        return self._repeat(basis.T @ values @ basis)

    def get_coordinates(self) -> tuple[Tensor, Tensor]:
        """The pixel centers' x, (1, side), and y, (side, 1), from -1 to 1."""
        axis = torch.linspace(1 / self.side - 1, 1 - 1 / self.side, self.side, device=self.device)
        return axis[None], axis[:, None]

    def _repeat(self, values: Tensor) -> Tensor:
        return values[:, None].expand(-1, self.repeats, -1, -1, -1).flatten(0, 1)


@cache
def _get_interpolation_basis(cells: int, side: int, device: torch.device) -> Tensor:
    return F.interpolate(torch.eye(cells, device=device)[None], size=side, mode="linear", align_corners=True)[0]
