"""Robust kernel ridge regression of one output, with an unpenalized offset. Errors and noise are in millimetres."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array

OFFSET_PRIOR_MM2 = 1e6  # large enough to leave the offset unpenalized
REWEIGHTING_ITERATIONS = 2
OUTLIER_SIGMAS = 1.5  # the scale of the Cauchy weight function
SIGMA_PER_MEDIAN_DEVIATION = 1.48  # for a normal distribution
FOLD_COUNT = 3
SCALE_WEIGHT_EXPONENT = 36  # 2% less held-out error doubles a prior scale's weight
LOG_SCALE_PRIOR_STD = 0.8


class KernelFit(NamedTuple):
    """The prediction for a row is `offset_mm` plus its kernel with the training rows times `dual_weights`."""

    offset_mm: float
    dual_weights: Array


def estimate_robust_variances(kernel: Array, errors_mm: Array, noise_mm: Array) -> Array:
    """Each row's noise variance, inflated for outliers by iteratively reweighted least squares."""
    variances = noise_mm**2
    for _ in range(REWEIGHTING_ITERATIONS):
        dual_weights = np.linalg.solve(kernel + OFFSET_PRIOR_MM2 + np.diag(variances), errors_mm)
        residuals = np.abs(variances * dual_weights) / noise_mm
        threshold = OUTLIER_SIGMAS * SIGMA_PER_MEDIAN_DEVIATION * np.median(residuals) + 1e-3
        variances = noise_mm**2 * (1 + (residuals / threshold) ** 2)
    return variances


def solve_kernel_ridge(kernel: Array, errors_mm: Array, variances: Array) -> KernelFit:
    dual_weights = np.linalg.solve(kernel + OFFSET_PRIOR_MM2 + np.diag(variances), errors_mm)
    return KernelFit(OFFSET_PRIOR_MM2 * dual_weights.sum(), dual_weights)


def average_over_prior_scales(
    kernel: Array, errors_mm: Array, variances: Array, prior_scales: Array
) -> tuple[KernelFit, float]:
    """Average one fit per prior scale, weighted by cross-validation. Also returns the held-out mean absolute error.

    The folds are contiguous in time, because an overfitted model interpolates well between neighbouring frames.
    """
    folds = np.array_split(np.arange(len(errors_mm)), FOLD_COUNT)
    dual_weights = np.empty((len(prior_scales), len(errors_mm)))
    held_out_mm = np.empty(len(prior_scales))
    for index, scale in enumerate(prior_scales):
        inverse = np.linalg.inv(scale**2 * kernel + OFFSET_PRIOR_MM2 + np.diag(variances))
        dual_weights[index] = inverse @ errors_mm
        residuals_mm = [np.linalg.solve(inverse[np.ix_(rows, rows)], dual_weights[index, rows]) for rows in folds]
        held_out_mm[index] = np.average(np.abs(np.concatenate(residuals_mm)), weights=variances**-0.5) + 1e-6
    scale_prior = np.exp(-0.5 * (np.log(prior_scales) / LOG_SCALE_PRIOR_STD) ** 2)
    model_weights = scale_prior * (held_out_mm.min() / held_out_mm) ** SCALE_WEIGHT_EXPONENT
    model_weights /= model_weights.sum()
    offset_mm = float(OFFSET_PRIOR_MM2 * model_weights @ dual_weights.sum(1))
    return KernelFit(offset_mm, model_weights * prior_scales**2 @ dual_weights), float(model_weights @ held_out_mm)
