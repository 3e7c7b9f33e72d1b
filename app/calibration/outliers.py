"""Detects labels that the person did not look at, with a mixture of a Gaussian process and a uniform distribution."""

import numpy as np

from ..core.arrays import Array

OUTLIER_PRIOR = 0.15
INLIER_NOISE_SCALE = 2.3  # the errors of inliers have heavier tails than a normal distribution
INITIAL_INLIER_STD_MM = 70.0
CAUCHY_SCALE = 3.0  # in noise standard deviations
MIN_WEIGHT = 1e-6


def initialize_inlier_weights(residuals_mm: Array) -> Array:
    """(n,) weights that decrease with the distance of the (2, n) `residuals_mm` from their median."""
    sample_count = residuals_mm.shape[1]
    median_mm = np.sort(residuals_mm)[:, [(sample_count - 1) // 2, sample_count // 2]].mean(1, keepdims=True)
    return np.asarray(np.exp(-0.5 * ((residuals_mm - median_mm) ** 2).sum(0) / INITIAL_INLIER_STD_MM**2) + MIN_WEIGHT)


def update_inlier_weights(
    kernels: Array, residuals_mm: Array, noise_variances: Array, weights: Array, screen_area_mm2: float
) -> tuple[Array, Array]:
    """One step of expectation maximization. The inputs have a leading axis for x and y.

    Returns the (n,) probability that each sample is an inlier, and the (2, n) leave-one-out errors that determine it.
    """
    inlier_variances = INLIER_NOISE_SCALE**2 * noise_variances
    variances = inlier_variances / weights
    inverse = np.linalg.inv(kernels + variances[..., None] * np.eye(len(weights)))
    precisions = inverse.diagonal(0, 1, 2)
    errors_mm = (inverse @ residuals_mm[..., None])[..., 0] / precisions
    predictive_variances = np.maximum(1 / precisions - variances, 0) + inlier_variances
    log_density = -0.5 * (errors_mm**2 / predictive_variances + np.log(2 * np.pi * predictive_variances)).sum(0)
    log_outlier_density = np.log(OUTLIER_PRIOR / (1 - OUTLIER_PRIOR) / screen_area_mm2)
    probabilities = np.exp(log_density - np.logaddexp(log_density, log_outlier_density))
    return np.maximum(probabilities, MIN_WEIGHT), errors_mm


def compute_variance_inflation(errors_mm: Array, noise_variances: Array) -> Array:
    """(2, n) the reciprocals of Cauchy weights, which limit the influence of moderate leave-one-out errors."""
    return np.asarray(1 + errors_mm**2 / (CAUCHY_SCALE**2 * noise_variances))
