"""Fits FPGC to one person's samples."""

import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, Mask
from ..core.screen import Screen
from ..core.worker import start_worker
from .calibrator import Calibrator
from .fpgc import FACE_MAP_WEIGHT, Weights, create_random_weights, join_maps
from .fpgc_output_layers import fit_output_layers
from .fpgc_prior import load_bundled_prior
from .fpgc_stage import FpgcStage
from .method import Method
from .ridge import MAX_RIDGE_ROWS, compute_axis_coverage, estimate_noise_mm, fit_geometry
from .samples import Samples, group_targets

HELD_OUT_FRACTION = 0.25  # of the target groups
MAX_TRAINING_STEPS = 120  # the paper uses 300 to 500 from random output layers; from the identity, more only overfit

type LossCallback = Callable[[float, float], None]  # the training error and the held-out error, in centimeters


def fit_fpgc(
    samples: Samples,
    ridge: Calibrator,
    screen: Screen,
    method: Method,
    report: Callable[[float], None],
    cancelled: threading.Event,
    report_loss: LossCallback = lambda *_: None,
) -> Calibrator | None:
    """Return `ridge` with FPGC in place of its appearance stage, or None if `cancelled` is set.

    FPGC-FC keeps its meta-learned hidden layers: training them on one person increases the error on real recordings.
    FPGC-CNN first trains all layers by gradient descent, and reports its progress from 0 to 1 and its errors.
    """
    samples = samples.subsample(MAX_RIDGE_ROWS)
    prior = load_bundled_prior()
    stage = _create_stage(samples, method, prior.weights)
    weights = stage.layers
    if method is Method.FPGC_CNN:
        job = _build_training_job(stage, samples, screen)
        weights = _train_in_worker(weights, job, report, report_loss, cancelled)
    if cancelled.is_set():
        return None
    maps, logits = stage.build_inputs(samples.features, ridge.geometry.apply(samples.features))
    weights = fit_output_layers(weights, prior.output_std_mm, maps, logits, samples, screen)
    return replace(ridge, name=method, appearance=None, fpgc=replace(stage, layers=weights))


def _build_training_job(stage: FpgcStage, samples: Samples, screen: Screen) -> dict[str, Array]:
    is_held_out = _mask_held_out_rows(group_targets(samples.targets))
    # The geometry stage must not be fitted to the held-out rows either, or their residuals would be too small.
    points = fit_geometry(samples[~is_held_out], screen).apply(samples.features)
    maps, logits = stage.build_inputs(samples.features, points)
    return {
        "maps": maps,
        "logits": logits,
        "targets": (points + compute_axis_coverage(samples, screen) * (samples.targets - points)).astype(np.float32),
        "row_weights": (estimate_noise_mm(samples) ** -2.0).mean(1, dtype=float),
        "is_held_out": is_held_out,
        "screen_mm": screen.size_mm,
        "max_steps": np.array(MAX_TRAINING_STEPS),
    }


def _mask_held_out_rows(groups: Array) -> Mask:
    """The last target groups to be shown. Interleaved groups would not reveal overfitting."""
    return np.asarray(groups > groups.max() - int(HELD_OUT_FRACTION * (groups.max() + 1) + 0.25))


def _create_stage(samples: Samples, method: Method, prior_weights: Weights) -> FpgcStage:
    """The identity, with this person's map statistics. Layers that have a meta-learned equivalent start from it."""
    maps = join_maps(samples.features.maps)
    branch_count, channel_count = samples.features.maps.shape[1:3]
    branch_std = np.sqrt(maps.var(0).reshape(-1, branch_count, channel_count).mean((0, 2)) + 1e-6)
    scale = np.repeat((FACE_MAP_WEIGHT, 1, 1) / branch_std, channel_count).astype(np.float32)
    weights = create_random_weights(maps.shape[1:], method is Method.FPGC_CNN, np.random.default_rng(0))
    weights |= {name: weight for name, weight in prior_weights.items() if weight.shape == weights[name].shape}
    return FpgcStage(maps.mean(0), scale, 1.0, weights)


def _train_in_worker(
    weights: Weights,
    job: dict[str, Array],
    report_progress: Callable[[float], None],
    report_loss: LossCallback,
    cancelled: threading.Event,
) -> Weights:
    """The result of `fpgc_worker.train_weights`, or `weights` if `cancelled` is set."""
    with start_worker(f"{__package__}.fpgc_worker", "training FPGC", cancelled) as channel:
        channel.send(**weights)
        channel.send(**job)
        while "progress" in (message := channel.receive()):
            report_progress(float(message["progress"]))
            report_loss(*(message["errors_mm"] / 10).tolist())
        return message
    return weights
