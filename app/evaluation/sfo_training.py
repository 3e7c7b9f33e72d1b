"""Trains SFO with Autograd."""

from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam

from ..core.arrays import Array
from .sfo import Embeddings, create_weights, predict_residuals

STEP_COUNT = 800
SUPPORT_COUNT = 13
QUERY_COUNT = 64
LEARNING_RATE = 3e-3
L2_PENALTY = 1e-4
_LOSS_SMOOTHING = 0.01


def train_sfo(features: Array, residuals: Array, session_indices: Array) -> dict[str, Array]:
    """Each episode draws its support and query samples from one session."""
    rng = np.random.default_rng(0)
    session_rows = [np.flatnonzero(session_indices == index) for index in np.unique(session_indices)]

    def compute_episode_loss(weights: dict[str, Any], _step: int) -> Any:
        rows = rng.choice(session_rows[rng.integers(len(session_rows))], SUPPORT_COUNT + QUERY_COUNT)
        support, queries = (Embeddings(features[part], residuals[part]) for part in np.split(rows, [SUPPORT_COUNT]))
        errors = predict_residuals(anp, weights, queries.features, support) - queries.residuals
        penalty = sum((weight**2).sum() for weight in weights.values())
        return anp.sqrt((errors**2).sum(1) + _LOSS_SMOOTHING).mean() + L2_PENALTY * penalty

    initial_weights = create_weights(features.shape[1], rng)
    return dict(adam(grad(compute_episode_loss), initial_weights, num_iters=STEP_COUNT, step_size=LEARNING_RATE))
