"""FPGC's initialization, meta-learned by `foveate train calibrator`: hidden layers, and priors for the output layers.

| Stored key | Content |
|---|---|
| `layers/<name>` | The weights of FPGC-FC |
| `prior_mm/<output layer>` | (units, 2) the prior standard deviation of the x and y correction per unit of activation |
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from ..core.arrays import Array
from ..core.onnx_model import get_bundled_model_path
from .fpgc import HIDDEN_LAYERS, Weights

BUNDLED_PRIOR_PATH = get_bundled_model_path("fpgc_prior").with_suffix(".npz")
# The scopes that read logits work in screen units. Their priors in millimeters are those for a screen of this size.
REFERENCE_SCREEN_MM = np.array([600.0, 450.0])
LAYER_PREFIX = "layers/"
PRIOR_PREFIX = "prior_mm/"


@dataclass(frozen=True)
class FpgcPrior:
    weights: Weights
    output_std_mm: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as archive:
            arrays = {key: array.astype(np.float32) for key, array in archive.items()}
        weights = {key.removeprefix(LAYER_PREFIX): arrays[key] for key in arrays if key.startswith(LAYER_PREFIX)}
        return cls(weights, {name: arrays[PRIOR_PREFIX + name] for name in HIDDEN_LAYERS})

    def to_arrays(self) -> dict[str, Array]:
        arrays = {LAYER_PREFIX + name: weight for name, weight in self.weights.items()}
        arrays |= {PRIOR_PREFIX + name: std_mm for name, std_mm in self.output_std_mm.items()}
        return {key: array.astype(np.float16) for key, array in arrays.items()}


@cache
def load_bundled_prior() -> FpgcPrior:
    return FpgcPrior.read(BUNDLED_PRIOR_PATH)
