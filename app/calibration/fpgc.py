"""FPGC, the Feature-based Personalized Gaze Calibrator of Ding et al.: its layers and its forward pass.

The forward pass works on NumPy, Autograd or PyTorch arrays, so training and inference use one definition.
The layer names are the paper's, and are stored in profiles.
"""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from ..core.arrays import Array

type Weights = dict[str, Any]

CONVOLUTIONS = {"conv1": (5, 256), "conv2": (3, 16), "conv3": (3, 128), "conv4": (3, 16)}  # kernel size, channels
# Each of the paper's three scopes is a hidden layer and an output layer: user_offset, calib_logits and calib_off.
HIDDEN_LAYERS = {"fc2": "fc1", "fc_l2": "fc_l1", "fc_o2": "fc_o1"}  # by output layer
MAP_OUTPUT_LAYER = "fc2"  # its scope reads the maps; the others read the estimate's logits
MAP_UNITS = 1024
LOGIT_UNITS = 2048
FACE_MAP_WEIGHT = 0.1  # scales the face map down, because it mostly encodes a frame's time
# In screen sizes. A sigmoid that spanned only the screen could neither reach its edges nor report gaze beyond them.
SIGMOID_SPAN = 8.0
SCREENS_PER_LOGIT = SIGMOID_SPAN / 4  # the sigmoid's slope at the screen's center


def create_random_weights(map_shape: tuple[int, ...], convolutional: bool, rng: np.random.Generator) -> Weights:
    """For joined maps of `map_shape` (height, width, channels). The output layers are zero: FPGC is the identity."""
    height, width, channels = map_shape
    shapes = {}
    for name, (kernel_size, output_channels) in CONVOLUTIONS.items() if convolutional else ():
        shapes[name] = (kernel_size * kernel_size * channels, output_channels)
        channels = output_channels
    shapes |= {"fc1": (height * width * channels, MAP_UNITS), "fc_l1": (2, LOGIT_UNITS), "fc_o1": (2, LOGIT_UNITS)}
    weights = {  # He's uniform initialization
        name: (rng.random(shape, np.float32) - 0.5) * np.float32(np.sqrt(24 / shape[0]))
        for name, shape in shapes.items()
    }
    weights |= {output: np.zeros((shapes[hidden][1], 2), np.float32) for output, hidden in HIDDEN_LAYERS.items()}
    return weights | {f"{name}_bias": np.zeros(weight.shape[1], np.float32) for name, weight in weights.items()}


def join_maps(maps: Array) -> Array:
    """(..., branches, channels, height, width) to (n, height, width, branches * channels)."""
    branches, channels, height, width = maps.shape[-4:]
    return maps.reshape(-1, branches * channels, height, width).transpose(0, 2, 3, 1)


def convert_to_logits(points: Array) -> Array:
    """The inverse of the output sigmoid."""
    fraction = np.clip((points - 0.5) / SIGMOID_SPAN + 0.5, 0.01, 0.99)
    logits: Array = np.log(fraction / (1 - fraction)).astype(np.float32)
    return logits


def compute_hidden_units(weights: Weights, maps: Any, logits: Any) -> dict[str, Any]:
    """The (n, units) input of each output layer, from standardized joined maps and an estimate's (n, 2) logits."""
    for name, (kernel_size, _) in CONVOLUTIONS.items():
        if name in weights:
            maps = _apply_layer(weights, name, _extract_patches(maps, kernel_size)).reshape(*maps.shape[:3], -1)
    return {
        output: _apply_layer(weights, hidden, maps.reshape(len(maps), -1) if output == MAP_OUTPUT_LAYER else logits)
        for output, hidden in HIDDEN_LAYERS.items()
    }


def predict_points(xp: ModuleType, weights: Weights, maps: Any, logits: Any) -> Any:
    """(n, 2) screen points."""
    for name, units in compute_hidden_units(weights, maps, logits).items():
        logits = logits + (units @ weights[name] + weights[f"{name}_bias"]) / units.shape[1] ** 0.5
    return 0.5 + SIGMOID_SPAN * (1 / (1 + xp.exp(-logits)) - 0.5)


def _apply_layer(weights: Weights, name: str, inputs: Any) -> Any:
    """A dense layer with ReLU."""
    return (inputs @ weights[name] + weights[f"{name}_bias"]).clip(0, None)


def _extract_patches(maps: Any, kernel_size: int) -> Any:
    """One row per position, for a convolution with "same" padding as a matrix product (im2col)."""
    batch_size, height, width, _ = maps.shape
    patches = _build_patch_selector(height, width, kernel_size) @ maps.reshape(batch_size, height * width, -1)
    return patches.reshape(batch_size * height * width, -1)


@cache
def _build_patch_selector(height: int, width: int, kernel_size: int) -> Array:
    """A one-hot row per position and kernel element. Autograd differentiates a product much faster than slices."""
    indices = np.pad(np.arange(height * width).reshape(height, width), kernel_size // 2, constant_values=-1)
    patch_indices = np.lib.stride_tricks.sliding_window_view(indices, (kernel_size, kernel_size)).reshape(-1, 1)
    return np.asarray(patch_indices == np.arange(height * width), np.float32)
