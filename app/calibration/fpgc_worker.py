"""Trains FPGC-CNN with Autograd. `fpgc_fitting` runs it in a worker process."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam

from ..core.arrays import Array
from ..core.worker import Channel, serve_worker
from .fpgc import Weights, predict_points

BATCH_SIZE = 64  # the paper's
LEARNING_RATE = 1e-4  # the paper's
EVALUATION_INTERVAL_STEPS = 3
MAX_EVALUATION_ROWS = 96
EARLY_STOPPING_STEPS = 45  # training stops after this many steps without a lower held-out error
# Noise added to the maps, in their standard deviations. It masks the details that identify a single frame, and
# preserves the correlated changes that gaze causes.
MAP_NOISE_STD = 3.0
HUBER_THRESHOLD_MM = 10.0

type StepCallback = Callable[[float, float, float], None]  # progress, training error and held-out error in mm


class _EarlyStoppingError(Exception):
    """Ends the optimizer's loop."""


def train_weights(weights: Weights, job: dict[str, Array], report_step: StepCallback) -> Weights:
    """Train on the rows that are not held out, and return the weights with the lowest held-out error."""
    rng = np.random.default_rng(0)
    maps, logits, targets, is_held_out = (job[name] for name in ("maps", "logits", "targets", "is_held_out"))
    max_steps = int(job["max_steps"])
    screen_mm = job["screen_mm"].astype(np.float32)
    probabilities = job["row_weights"] * ~is_held_out
    held_out_rows = rng.permutation(np.flatnonzero(is_held_out))[:MAX_EVALUATION_ROWS]
    noise = MAP_NOISE_STD * rng.standard_normal((4 * BATCH_SIZE, *maps.shape[1:]), np.float32) * maps.std((0, 1, 2))
    best_weights, best_error_mm, best_step = weights, np.inf, 0

    def compute_squared_errors_mm2(weights: Weights, maps: Array, rows: Array) -> Any:
        return (((predict_points(anp, weights, maps, logits[rows]) - targets[rows]) * screen_mm) ** 2).sum(1)

    def compute_pseudo_huber_loss(weights: Weights, maps: Array, rows: Array) -> Any:
        return anp.sqrt(compute_squared_errors_mm2(weights, maps, rows) + HUBER_THRESHOLD_MM**2).mean()

    def measure_error_mm(weights: Weights, rows: Array) -> float:
        return float(np.sqrt(compute_squared_errors_mm2(weights, maps[rows], rows)).mean())

    def compute_gradients(optimizer_weights: Weights, step: int) -> Any:
        nonlocal best_weights, best_error_mm, best_step
        weights = {name: weight.astype(np.float32) for name, weight in optimizer_weights.items()}  # it uses float64
        rows = rng.choice(len(maps), BATCH_SIZE, p=probabilities / probabilities.sum())
        if step % EVALUATION_INTERVAL_STEPS == 0:
            error_mm = measure_error_mm(weights, held_out_rows)
            report_step(step / max_steps, measure_error_mm(weights, rows), error_mm)
            if error_mm < best_error_mm:
                best_weights, best_error_mm, best_step = weights, error_mm, step
        if step == max_steps or step - best_step >= EARLY_STOPPING_STEPS:
            raise _EarlyStoppingError
        noisy_maps = maps[rows] + noise[rng.integers(len(noise), size=BATCH_SIZE)]
        return grad(compute_pseudo_huber_loss)(weights, noisy_maps, rows)

    with suppress(_EarlyStoppingError):
        adam(compute_gradients, weights, num_iters=max_steps + 1, step_size=LEARNING_RATE)
    return best_weights


def main(channel: Channel) -> None:
    """Receive the initial weights and the job. Send a message for each evaluation, then the trained weights."""

    def report_step(progress: float, training_error_mm: float, held_out_error_mm: float) -> None:
        channel.send(progress=progress, errors_mm=(training_error_mm, held_out_error_mm))

    weights = channel.receive()
    channel.send(**train_weights(weights, channel.receive(), report_step))


if __name__ == "__main__":
    serve_worker(main)
