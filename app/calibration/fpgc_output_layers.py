"""Fits FPGC's output layers in closed form: a Bayesian linear regression on the hidden units, with learned priors."""

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from .fpgc import MAP_OUTPUT_LAYER, SCREENS_PER_LOGIT, Weights, compute_hidden_units, convert_to_logits
from .fpgc_prior import REFERENCE_SCREEN_MM
from .kernel_regression import average_over_prior_scales, estimate_robust_variances
from .ridge import APPEARANCE_PRIOR_SCALES, compute_axis_coverage, estimate_noise_mm
from .samples import Samples


def fit_output_layers(
    weights: Weights, output_std_mm: dict[str, Array], maps: Array, logits: Array, samples: Samples, screen: Screen
) -> Weights:
    """Return `weights` with the output layers that map `logits` to the targets. The inputs have a row per sample."""
    units = compute_hidden_units(weights, maps, logits)
    regressors = np.hstack(list(units.values()))
    mean = regressors.mean(0)
    screen_scale = screen.size_mm / REFERENCE_SCREEN_MM
    prior_mm = np.vstack([output_std_mm[name] * (1 if name == MAP_OUTPUT_LAYER else screen_scale) for name in units])
    prior_mm = (prior_mm * compute_axis_coverage(samples, screen)).astype(np.float32)
    mm_per_logit = SCREENS_PER_LOGIT * screen.size_mm
    errors_mm = (convert_to_logits(samples.targets) - logits) * mm_per_logit
    noise_mm = estimate_noise_mm(samples)
    coefficients_mm = np.empty(prior_mm.shape)
    offset_mm = np.empty(2)
    for axis in (0, 1):
        design = (regressors - mean) * prior_mm[:, axis]
        kernel = (design @ design.T).astype(float)
        variances = estimate_robust_variances(kernel, errors_mm[:, axis], noise_mm[:, axis])
        fit, _ = average_over_prior_scales(kernel, errors_mm[:, axis], variances, APPEARANCE_PRIOR_SCALES)
        coefficients_mm[:, axis] = prior_mm[:, axis] * (fit.dual_weights @ design)
        offset_mm[axis] = fit.offset_mm - mean @ coefficients_mm[:, axis]

    # `predict_points` divides each output layer by the square root of its input size.
    boundaries = np.cumsum([values.shape[1] for values in units.values()])[:-1]
    layers = dict(zip(units, np.split(coefficients_mm / mm_per_logit, boundaries), strict=True))
    layers = {name: layer * len(layer) ** 0.5 for name, layer in layers.items()}
    layers[f"{MAP_OUTPUT_LAYER}_bias"] = offset_mm / mm_per_logit * len(layers[MAP_OUTPUT_LAYER]) ** 0.5
    return weights | {name: layer.astype(np.float32) for name, layer in layers.items()}
