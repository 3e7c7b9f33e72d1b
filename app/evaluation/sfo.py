"""SFO, the supervised few-shot calibrator of He et al. (ICCV Workshops, 2019), as a baseline.

One network, trained on other people, maps a frame's embedding and a few labelled embeddings of the same person to a
screen point. Nothing is fitted to that person. It is written from the method's outline, with custom layer sizes: it
pools the labelled samples by attention, so that one network accepts any number of them.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..calibration.regressors import build_appearance_regressors
from ..calibration.samples import Samples
from ..core.arrays import Array
from ..core.screen import Screen

APPEARANCE_DIMENSIONS = 16
HIDDEN_UNITS = 32
MAX_SUPPORT_COUNT = 64
UNIT_MM = 100.0


class Embeddings(NamedTuple):
    """Positions are in `UNIT_MM` from the screen's center."""

    features: Array  # (n, d); the first two columns are the uncalibrated estimate
    residuals: Array  # (n, 2) the target minus that estimate


def embed_samples(samples: Samples, screen: Screen) -> Embeddings:
    """The estimate, the head pose and a fixed random projection of the eye maps."""
    features = samples.features
    maps = build_appearance_regressors(features)
    projection = np.random.default_rng(0).standard_normal((maps.shape[1], APPEARANCE_DIMENSIONS))
    appearance = maps / (np.linalg.norm(maps, axis=1, keepdims=True) + 1e-6) @ projection
    scale = screen.size_mm / UNIT_MM
    columns = (features.estimate - 0.5) * scale, features.position_mm / UNIT_MM, features.cues[:, :2], appearance
    return Embeddings(
        np.hstack(columns, dtype=np.float32), ((samples.targets - features.estimate) * scale).astype("f4")
    )


def create_weights(feature_count: int, rng: np.random.Generator) -> dict[str, Array]:
    """With a zero output layer, the network adds the mean residual of the support samples."""
    input_count = feature_count + 4
    return {
        "hidden": rng.normal(0, input_count**-0.5, (input_count, HIDDEN_UNITS)).astype(np.float32),
        "hidden_bias": np.zeros(HIDDEN_UNITS, np.float32),
        "output": np.zeros((HIDDEN_UNITS, 3), np.float32),
    }


def predict_residuals(xp: ModuleType, weights: dict[str, Any], queries: Any, support: Embeddings) -> Any:
    """(n, 2) for (n, d) `queries`. `xp` is NumPy or autograd.numpy."""
    differences = queries[:, None] - support.features
    context = xp.concatenate([support.residuals - support.residuals.mean(0), support.features[:, :2]], -1)
    inputs = xp.concatenate([differences, xp.broadcast_to(context, (len(queries), *context.shape))], -1)
    outputs = xp.tanh(inputs @ weights["hidden"] + weights["hidden_bias"]) @ weights["output"]
    attention = xp.exp(outputs[..., 2:] - xp.max(outputs[..., 2:], axis=1, keepdims=True))
    return (attention * (support.residuals + outputs[..., :2])).sum(1) / attention.sum(1)
