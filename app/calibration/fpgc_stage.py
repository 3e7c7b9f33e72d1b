"""FPGC as the second stage of a calibrator, and its stored keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Array
from ..gaze.features import Features
from .fpgc import convert_to_logits, join_maps, predict_points

_LAYER_PREFIX = "layers/"


@dataclass(frozen=True)
class FpgcStage:
    maps_mean: Array  # (height, width, channels)
    maps_scale: Array  # (channels,)
    blend_weight: float  # of this stage's output; the appearance stage has the remainder
    layers: dict[str, Array]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        layers = {key.removeprefix(_LAYER_PREFIX): arrays[key] for key in arrays if key.startswith(_LAYER_PREFIX)}
        return cls(arrays["fpgc/maps_mean"], arrays["fpgc/maps_scale"], float(arrays["fpgc/share"]), layers)

    def to_arrays(self) -> dict[str, Array]:
        return {
            "fpgc/maps_mean": self.maps_mean,
            "fpgc/maps_scale": self.maps_scale,
            "fpgc/share": np.array(self.blend_weight),
        } | {_LAYER_PREFIX + name: layer for name, layer in self.layers.items()}

    def build_inputs(self, features: Features, points: Array) -> tuple[Array, Array]:
        return (join_maps(features.maps) - self.maps_mean) * self.maps_scale, convert_to_logits(points.reshape(-1, 2))

    def apply(self, features: Features, points: Array) -> Array:
        corrected_points: Array = predict_points(np, self.layers, *self.build_inputs(features, points)).reshape(
            points.shape
        )
        return corrected_points
