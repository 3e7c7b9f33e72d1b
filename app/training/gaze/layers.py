"""The layers and the output type common to all configurations of FA-iTracker."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

MAP_CHANNELS = 16
MAP_SIDE = 7
MAP_SIZE = MAP_CHANNELS * MAP_SIDE**2
CUE_COUNT = 10
ANGLE_SCALE_RAD = 0.4  # of the last layer's output

_LOG_OFFSET = 8  # gray levels; it limits the amplification of noise in dark pixels
_CONTRAST_SIGMA = 0.13  # in crop sides


class Conv(NamedTuple):
    kernel: int
    channels: int
    stride: int = 1
    pool: bool = False


EYE_LAYERS = (Conv(5, 16, 2), Conv(3, 48, 2), Conv(3, 48), Conv(3, 96, 2), Conv(3, 96), Conv(3, 96))
FACE_LAYERS = (Conv(5, 16, 2), Conv(3, 32, 2), Conv(3, 64, 2), Conv(3, 64))


class BatchOutputs(NamedTuple):
    """For a batch of n frames. The right eye comes first. The order is that of the ONNX file's outputs."""

    angles_rad: Tensor  # (n, 2) yaw and pitch in the view frame
    spread_rad: Tensor  # (n, 2) their expected absolute errors
    maps: Tensor  # (n, 3, 16, 7, 7) of the face and the eyes, before the activation
    eye_logits: Tensor  # (n, 2) log odds that each crop shows an open eye
    eye_angles_rad: Tensor  # (n, 2, 2) `angles_rad` as estimated from each eye
    eye_spread_rad: Tensor  # (n, 2, 2)


class ContrastNormalization(nn.Module):
    """Removes shading and normalizes local contrast, so that the output is invariant to a shadowed eye socket."""

    blur: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        positions = torch.arange(side) / side
        blur = (-0.5 * ((positions[:, None] - positions) / _CONTRAST_SIGMA) ** 2).softmax(1)
        self.register_buffer("blur", blur, persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        with disable_mixed_precision(crops):
            log_intensity = (crops + _LOG_OFFSET).log()
            detail = log_intensity - self.blur @ log_intensity @ self.blur.T
            energy = detail.square()
            local_energy = self.blur @ energy @ self.blur.T
            return detail * torch.rsqrt(local_energy + 0.3 * energy.mean((2, 3), keepdim=True) + 4e-4)


def disable_mixed_precision(tensor: Tensor) -> torch.autocast:
    """For the inexpensive layers in which bfloat16's three-digit precision would quantize the angles."""
    return torch.autocast(tensor.device.type, enabled=False)


def build_branch(layers: tuple[Conv, ...], batch_norm: bool = True) -> nn.Sequential:
    """`layers`, then a 1x1 convolution to the feature map."""
    branch = nn.Sequential()
    channels = 1
    for layer in layers:
        branch.append(
            nn.Conv2d(channels, layer.channels, layer.kernel, layer.stride, layer.kernel // 2, bias=not batch_norm)
        )
        channels = layer.channels
        if batch_norm:
            branch.append(nn.BatchNorm2d(channels))
        branch.append(nn.ReLU(inplace=True))
        if layer.pool:
            branch.append(nn.MaxPool2d(2))
    return branch.append(nn.Conv2d(channels, MAP_CHANNELS, 1))


def build_dense_layers(*sizes: int, batch_norm: bool = True) -> nn.Sequential:
    """Without `batch_norm`, most ReLU units of these narrow layers become inactive early in training."""
    layers = nn.Sequential()
    for input_size, output_size in pairwise(sizes):
        layers.append(nn.Linear(input_size, output_size, bias=not batch_norm))
        if batch_norm:
            layers.append(nn.BatchNorm1d(output_size))
        layers.append(nn.ReLU())
    return layers


def build_output_layer(input_size: int, output_size: int) -> nn.Linear:
    layer = nn.Linear(input_size, output_size)
    with torch.no_grad():
        layer.weight.mul_(0.1)
    return layer


def convert_to_spread_rad(values: Tensor) -> Tensor:
    return 0.005 + 0.06 * F.softplus(values)
