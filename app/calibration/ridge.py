"""The linear calibrators. They regress the geometric estimate's error, so they shrink toward that estimate.

Each function fits the binocular estimate, or, if `eye` is given, the result of `Samples.select_eye`.
"""

from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from ..gaze.features import Eye, compute_noise_ratio
from .calibrator import Calibrator
from .kernel_regression import KernelFit, average_over_prior_scales, estimate_robust_variances, solve_kernel_ridge
from .method import Method
from .regressors import (
    APPEARANCE_PRIOR_MM,
    build_appearance_regressors,
    build_eye_mixing_matrix,
    build_pose_prior_mm,
    build_pose_regressors,
)
from .samples import Samples, group_targets
from .stages import AppearanceStage, GeometryStage

APPEARANCE_PRIOR_SCALES = np.array([0.25, 0.5, 1, 2, 4])
ERROR_CORRELATION_TIME_S = 0.1  # frames within this interval have the weight of one frame together
NOISE_VARIANCE_PER_SPREAD_MM = 7.5
MAX_RIDGE_ROWS = 250
FULL_COVERAGE_STD_MM = 30.0
STD_PER_HELD_OUT_ERROR = 1.5  # 1.25 for a normal error, and more because the geometry stage was fitted to those rows
SUFFICIENT_GROUP_COUNT = 4  # with this many target groups, `compute_shrinkage` is 1


def fit_offset(samples: Samples, screen: Screen, eye: Eye | None = None) -> Calibrator:
    offset = np.median(samples.targets - samples.features.estimate, axis=0)
    return Calibrator(Method.OFFSET, GeometryStage.from_offset(screen, offset * compute_shrinkage(samples, screen)))


def fit_common_offset(samples: Samples, screen: Screen, eye: Eye | None = None) -> Calibrator:
    """The most conservative fit: on each axis, the largest offset that reduces the error of every target group."""
    errors_mm = _compute_group_errors_mm(samples, screen)
    offset = np.clip(0, errors_mm.min(0), errors_mm.max(0)) / screen.size_mm
    return Calibrator(Method.OFFSET, GeometryStage.from_offset(screen, offset * compute_shrinkage(samples, screen)))


def fit_ridge(samples: Samples, screen: Screen, eye: Eye | None = None) -> Calibrator:
    """Fit the geometry stage, and then the appearance stage to its residuals.

    In a joint fit the maps would memorize the targets and absorb the gain, which then would not extrapolate.
    """
    samples = samples.subsample(MAX_RIDGE_ROWS)
    geometry = fit_geometry(samples, screen, eye)
    appearance, error_std = fit_appearance(samples, screen, geometry, eye)
    shrinkage = compute_shrinkage(samples, screen)
    return Calibrator(
        Method.RIDGE,
        replace(geometry, offset=shrinkage * geometry.offset, weights=shrinkage * geometry.weights),
        AppearanceStage(shrinkage * appearance.offset, shrinkage * appearance.weights),
        error_std=error_std,
        median_spread_mm=np.median(samples.features.spread_mm, axis=0),
    )


def fit_geometry(samples: Samples, screen: Screen, eye: Eye | None = None) -> GeometryStage:
    """The prior is fixed: it matters most for uncalibrated head poses, which cross-validation cannot test."""
    regressors = build_pose_regressors(samples.features, screen.size_mm)
    problems = _build_axis_problems(
        [regressors] * 2, build_pose_prior_mm(eye), samples.features.estimate, samples, screen
    )
    fits = [solve_kernel_ridge(problem.kernel, problem.errors_mm, problem.variances) for problem in problems]
    return GeometryStage(screen.size_mm, *_build_affine_map(problems, fits, screen))


def fit_appearance(
    samples: Samples, screen: Screen, geometry: GeometryStage, eye: Eye | None = None
) -> tuple[AppearanceStage, Array]:
    """Also returns the (2,) standard deviation of the held-out error, in normalized screen coordinates."""
    eye_maps = build_appearance_regressors(samples.features).reshape(len(samples), len(Eye), -1).astype(float)
    mixing = build_eye_mixing_matrix(eye)
    map_std = np.sqrt(np.abs(mixing[0]) @ eye_maps.var(0).sum(1) + 1e-6)
    regressors = list((mixing @ eye_maps).swapaxes(0, 1))
    points = geometry.apply(samples.features)
    problems = _build_axis_problems(regressors, APPEARANCE_PRIOR_MM[None] / map_std, points, samples, screen)
    results = [
        average_over_prior_scales(problem.kernel, problem.errors_mm, problem.variances, APPEARANCE_PRIOR_SCALES)
        for problem in problems
    ]
    offset, weights = _build_affine_map(problems, [fit for fit, _ in results], screen)
    error_std = STD_PER_HELD_OUT_ERROR * np.array([held_out_mm for _, held_out_mm in results]) / screen.size_mm
    return AppearanceStage(offset, (mixing.T[:, None] * weights).reshape(-1, 2)), error_std


def compute_axis_coverage(samples: Samples, screen: Screen) -> Array:
    """(2,) from 0 to 1: whether the targets vary along each axis.

    On an axis with constant targets the best fit has zero gain, so only an offset may be fitted there.
    """
    return convert_std_to_coverage(samples.targets.std(0) * screen.size_mm)


def convert_std_to_coverage(target_std_mm: Array) -> Array:
    return np.asarray(np.minimum(target_std_mm / FULL_COVERAGE_STD_MM, 1) ** 2)


def compute_shrinkage(samples: Samples, screen: Screen) -> Array:
    """(2,) from 0 to 1: the James-Stein factor for the entire correction, if there are few target groups.

    The network's error at one target is nearly constant, so repeated frames do not reduce it. A correction that is no
    larger than that error would increase the error elsewhere on the screen.
    """
    group_errors_mm = _compute_group_errors_mm(samples, screen)
    group_count = len(group_errors_mm)
    if group_count >= SUFFICIENT_GROUP_COUNT:
        return np.ones(2)
    noise_variance = np.median(samples.features.spread_mm, axis=0) ** 2 * min(1, 2 / group_count) ** 2
    signal_variance = (group_errors_mm**2).mean(0)
    return np.asarray(signal_variance / (signal_variance + noise_variance))


def estimate_noise_mm(samples: Samples) -> Array:
    """(n, 2) each sample's noise standard deviation, from the network's predicted error and the frame rate."""
    spread_mm = samples.features.spread_mm
    interval_s = np.median(np.diff(samples.time_s)) if len(samples) > 1 else np.inf
    correlated_frame_count = ERROR_CORRELATION_TIME_S / np.clip(interval_s, 1e-3, ERROR_CORRELATION_TIME_S)
    return np.asarray(
        np.sqrt(correlated_frame_count) * convert_spread_to_noise_mm(spread_mm, np.median(spread_mm, axis=0))
    )


def convert_spread_to_noise_mm(spread_mm: Array, median_spread_mm: Array) -> Array:
    """The noise standard deviation of independent frames after calibration."""
    median_noise_mm = np.sqrt(NOISE_VARIANCE_PER_SPREAD_MM * median_spread_mm)
    return np.asarray(median_noise_mm * compute_noise_ratio(spread_mm / median_spread_mm))


def _compute_group_errors_mm(samples: Samples, screen: Screen) -> Array:
    """(groups, 2) the median of target minus estimate in each target group."""
    groups = group_targets(samples.targets)
    errors_mm = (samples.targets - samples.features.estimate) * screen.size_mm
    return np.array([np.median(errors_mm[groups == group], axis=0) for group in np.unique(groups)])


class _AxisProblem:
    """The regression of one screen axis, on regressors that are centred and scaled by their priors."""

    def __init__(self, regressors: Array, prior_mm: Array, errors_mm: Array, noise_mm: Array) -> None:
        self._mean = regressors.mean(0)
        self._prior_mm = prior_mm
        self._design = (regressors - self._mean) * prior_mm
        self.kernel = self._design @ self._design.T
        self.errors_mm = errors_mm
        self.variances = estimate_robust_variances(self.kernel, errors_mm, noise_mm)

    def to_primal(self, fit: KernelFit) -> tuple[float, Array]:
        """The offset and the weights of the unscaled regressors, in millimetres."""
        weights_mm = self._prior_mm * (fit.dual_weights @ self._design)
        return fit.offset_mm - float(self._mean @ weights_mm), weights_mm


def _build_axis_problems(
    regressors: list[Array], prior_mm: Array, points: Array, samples: Samples, screen: Screen
) -> list[_AxisProblem]:
    errors_mm = (samples.targets - points) * screen.size_mm
    prior_mm = prior_mm * compute_axis_coverage(samples, screen)
    noise_mm = estimate_noise_mm(samples)
    return [_AxisProblem(regressors[axis], prior_mm[:, axis], errors_mm[:, axis], noise_mm[:, axis]) for axis in (0, 1)]


def _build_affine_map(problems: list[_AxisProblem], fits: list[KernelFit], screen: Screen) -> tuple[Array, Array]:
    """The (2,) offset and the (regressors, 2) weights, in normalized screen coordinates."""
    offsets_mm, weights_mm = zip(*map(_AxisProblem.to_primal, problems, fits, strict=True), strict=True)
    return np.array(offsets_mm) / screen.size_mm, np.stack(weights_mm, -1) / screen.size_mm
