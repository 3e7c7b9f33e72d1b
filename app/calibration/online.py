"""Incremental calibration from single labelled frames, such as those at mouse clicks."""

import statistics
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..gaze.features import Eye, Features
from ..gaze.validity import mask_hidden_eyes
from .calibrator import Calibrator
from .kernel_regression import OFFSET_PRIOR_MM2
from .method import Method
from .outliers import MIN_WEIGHT, compute_variance_inflation, initialize_inlier_weights, update_inlier_weights
from .regressors import (
    APPEARANCE_PRIOR_MM,
    POSE_REGRESSOR_COUNT,
    build_appearance_regressors,
    build_eye_mixing_matrix,
    build_pose_prior_mm,
    build_pose_regressors,
)
from .ridge import convert_spread_to_noise_mm, convert_std_to_coverage
from .stages import AdaptationStage

CAPACITY = 40
AGE_PENALTY_MM = 2.0  # per sample of age: in eviction, an old sample counts as this much nearer to its neighbour

# With a base profile, the priors are proportional to the median residual. Their scale reaches 1 at this value.
FULL_PRIOR_RESIDUAL_MM = 60.0
MIN_PRIOR_SCALE = 0.15
ZERO_RESIDUAL_COUNT = 2  # pseudo-observations in that median, so that two outliers cannot widen the priors

COLD_START_ITERATIONS = 3
MAX_COLD_START_COUNT = 20  # with more samples, one iteration starts from the previous inlier weights
MIN_MAJORITY_COUNT = 3
MIN_CONFIDENCE = 0.02
MIN_SAMPLES_FOR_ERROR = 5
STD_PER_ABSOLUTE_ERROR = 0.9  # of leave-one-out errors, which overestimate when there are few samples


class OnlineLearner:
    """Two-stage Gaussian process regression of the residuals of `base`, on a buffer of `CAPACITY` samples.

    It has the regressors and the priors of `ridge.fit_ridge`. Its arrays are indexed by estimate (binocular, then each
    calibrated eye), screen axis and buffer slot.
    """

    def __init__(self, base: Calibrator, is_calibrated: bool) -> None:
        self.calibrator = base
        self.sample_count = 0
        self._is_calibrated = is_calibrated
        self._screen_mm = base.geometry.screen_mm
        self._eyes = [None, *base.eyes]
        self._bases = [base, *base.eyes.values()]
        self._pose_prior_mm = np.array([build_pose_prior_mm(eye).T for eye in self._eyes])
        self._mixing = np.array([build_eye_mixing_matrix(eye) for eye in self._eyes])
        self._mixing_products = (self._mixing[..., :, None] * self._mixing[..., None, :]).reshape(-1, len(Eye) ** 2)
        shape = len(self._eyes), 2, CAPACITY
        self._sample_numbers = np.zeros(CAPACITY)
        self._targets_mm = np.zeros((CAPACITY, 2))
        self._inlier_weights = np.ones(CAPACITY)
        self._residuals_mm = np.zeros(shape)
        self._spreads_mm = np.zeros(shape)
        self._confidences = np.zeros(shape)
        self._pose = np.zeros((len(self._eyes), CAPACITY, POSE_REGRESSOR_COUNT))
        self._maps = np.zeros((len(Eye), CAPACITY, 0))
        self._map_products = np.zeros((len(Eye), len(Eye), CAPACITY, CAPACITY))

    def add_sample(self, features: Features, confidence: float, target: Array) -> None:
        """Add one frame's unmirrored `features` with the screen point that was looked at, and update `calibrator`."""
        slot = self.sample_count if self.sample_count < CAPACITY else self._select_evicted_slot()
        self.sample_count += 1
        self._store_sample(slot, features, confidence, target)
        self.calibrator = self._fit_calibrator(min(self.sample_count, CAPACITY))

    def _select_evicted_slot(self) -> int:
        """Prefer an old sample with a newer target near it, so that the buffer keeps covering the screen."""
        x_mm, y_mm = self._targets_mm.T
        distances_mm = np.hypot(x_mm[:, None] - x_mm, y_mm[:, None] - y_mm)
        distances_mm[self._sample_numbers[:, None] >= self._sample_numbers] = np.inf
        retention_scores_mm = np.minimum(distances_mm.min(1), self._screen_mm[0]) * self._inlier_weights
        ages = np.minimum(self.sample_count - self._sample_numbers, CAPACITY)
        return int((retention_scores_mm - AGE_PENALTY_MM * ages).argmin())

    def _store_sample(self, slot: int, features: Features, confidence: float, target: Array) -> None:
        self._sample_numbers[slot] = self.sample_count
        self._targets_mm[slot] = target * self._screen_mm
        self._inlier_weights[slot] = 0.5
        is_hidden = mask_hidden_eyes(features.eye_probabilities)
        point, eye_points = self._bases[0].predict_each_estimate(features)
        for index, eye in enumerate(self._eyes):
            estimate_features = features if eye is None else features.select_eye(eye)
            is_invalid = bool(self._bases[0].eyes) and (is_hidden.any() if eye is None else is_hidden[eye])
            self._residuals_mm[index, :, slot] = (
                target - (point if eye is None else eye_points[eye])
            ) * self._screen_mm
            self._spreads_mm[index, :, slot] = estimate_features.spread_mm
            self._confidences[index, :, slot] = MIN_CONFIDENCE if is_invalid else max(confidence, MIN_CONFIDENCE)
            self._pose[index, slot] = build_pose_regressors(estimate_features, self._screen_mm)
        eye_maps = build_appearance_regressors(features).reshape(len(Eye), -1)
        if not self._maps.size:
            self._maps = np.zeros((len(Eye), CAPACITY, eye_maps.shape[1]))
        self._maps[:, slot] = eye_maps
        products = self._maps @ self._maps[:, slot].T
        self._map_products[:, :, :, slot] = products.transpose(0, 2, 1)
        self._map_products[:, :, slot, :] = products.transpose(2, 0, 1)

    def _fit_calibrator(self, row_count: int) -> Calibrator:
        residuals_mm = self._residuals_mm[..., :row_count]
        spreads_mm = self._spreads_mm[..., :row_count]
        median_spreads_mm = np.sort(spreads_mm)[..., row_count // 2, None]
        variances = convert_spread_to_noise_mm(spreads_mm, median_spreads_mm) ** 2 / self._confidences[..., :row_count]
        reference_index = int(
            self._confidences[:, 0, :row_count].sum(1).argmax()
        )  # the estimate that determines the outliers
        is_cold_start = row_count <= MAX_COLD_START_COUNT
        weights = (
            initialize_inlier_weights(residuals_mm[reference_index])
            if is_cold_start
            else self._inlier_weights[:row_count]
        )
        prior_scale, offset_prior_mm2 = self._estimate_priors(residuals_mm[reference_index])

        mean_weights = weights / weights.sum()
        pose_mean = mean_weights @ self._pose[:, :row_count]
        design = (self._pose[:, :row_count] - pose_mean[:, None])[:, None] * (
            prior_scale * self._pose_prior_mm[:, :, None]
        )
        pose_kernels = design @ design.mT
        map_kernels, map_priors_mm2 = self._build_map_kernels(mean_weights, prior_scale)

        errors_mm = np.zeros((2, row_count))
        if row_count >= MIN_MAJORITY_COUNT or self._is_calibrated:
            kernels = pose_kernels[reference_index] + offset_prior_mm2
            for _ in range(COLD_START_ITERATIONS if is_cold_start else 1):
                weights, errors_mm = update_inlier_weights(
                    kernels, residuals_mm[reference_index], variances[reference_index], weights, self._screen_mm.prod()
                )
        self._inlier_weights[:row_count] = weights
        variances *= compute_variance_inflation(errors_mm, variances[reference_index]) / np.maximum(weights, MIN_WEIGHT)
        noise_covariance = variances[..., None] * np.eye(row_count)
        gains = self._compute_axis_coverage(weights / weights.sum())[:, None] ** 2

        covariance = gains[..., None] * pose_kernels + offset_prior_mm2 + noise_covariance
        dual_weights = np.linalg.solve(covariance, residuals_mm[..., None])[..., 0]
        pose_weights_mm = gains * prior_scale * self._pose_prior_mm * (dual_weights[..., None, :] @ design)[..., 0, :]
        offsets_mm = offset_prior_mm2 * dual_weights.sum(-1) - (pose_weights_mm * pose_mean[:, None]).sum(-1)

        covariance = gains[..., None] * map_kernels + noise_covariance
        dual_weights = np.linalg.solve(covariance, (variances * dual_weights)[..., None])[..., 0]
        map_weights_mm = self._compute_map_weights(gains * map_priors_mm2[..., None] * dual_weights, mean_weights)
        offsets_mm -= map_weights_mm @ (mean_weights @ self._maps[:, :row_count]).ravel()

        stages = map(
            AdaptationStage,
            offsets_mm / self._screen_mm,
            pose_weights_mm.mT / self._screen_mm,
            (map_weights_mm / self._screen_mm[:, None]).mT,
            strict=True,
        )
        calibrator = self._attach_stages(list(stages))
        if self._is_calibrated or row_count < MIN_SAMPLES_FOR_ERROR:
            return calibrator
        error_std = STD_PER_ABSOLUTE_ERROR * (np.abs(errors_mm) @ weights) / weights.sum() / self._screen_mm
        return replace(calibrator, error_std=error_std, median_spread_mm=median_spreads_mm[0, :, 0])

    def _estimate_priors(self, residuals_mm: Array) -> tuple[float, float]:
        """The factor on the weights' priors, and the offset's prior variance."""
        if not self._is_calibrated:
            return 1.0, OFFSET_PRIOR_MM2
        median_mm = statistics.median_low([0.0] * ZERO_RESIDUAL_COUNT + np.hypot(*residuals_mm).tolist())
        scale = max(median_mm / FULL_PRIOR_RESIDUAL_MM, MIN_PRIOR_SCALE)
        return min(scale, 1.0), (scale * FULL_PRIOR_RESIDUAL_MM) ** 2 / 2

    def _compute_axis_coverage(self, mean_weights: Array) -> Array:
        targets_mm = self._targets_mm[: len(mean_weights)]
        return convert_std_to_coverage(np.sqrt(mean_weights @ (targets_mm - mean_weights @ targets_mm) ** 2))

    def _build_map_kernels(self, mean_weights: Array, prior_scale: float) -> tuple[Array, Array]:
        """The kernels of the centred, mixed eye maps, and the prior variance of one weight, which they include."""
        row_count = len(mean_weights)
        products = self._map_products[:, :, :row_count, :row_count]
        products = products - (mean_weights @ products)[:, :, None]
        products -= (products @ mean_weights)[..., None]
        eye_variances = mean_weights @ products.diagonal(0, 2, 3).diagonal()
        priors_mm2 = (prior_scale * APPEARANCE_PRIOR_MM) ** 2 / (np.abs(self._mixing) @ eye_variances + 1e-6)
        kernels = (priors_mm2.reshape(-1, 1) * self._mixing_products) @ products.reshape(len(Eye) ** 2, -1)
        return kernels.reshape(-1, 2, row_count, row_count), priors_mm2

    def _compute_map_weights(self, dual_weights: Array, mean_weights: Array) -> Array:
        """(estimates, 2, regressors) the weights of `build_appearance_regressors`, from those of the map kernels."""
        row_count = len(mean_weights)
        centred_duals = (dual_weights - dual_weights.sum(-1, keepdims=True) * mean_weights).reshape(-1, row_count)
        mixing = self._mixing.reshape(-1, len(Eye), 1)
        mixed_weights = sum((mixing[:, eye] * centred_duals) @ self._maps[eye, :row_count] for eye in Eye)
        return np.asarray(mixing * np.asarray(mixed_weights)[:, None]).reshape(len(self._eyes), 2, -1)

    def _attach_stages(self, stages: list[AdaptationStage]) -> Calibrator:
        base, *eye_bases = self._bases
        stage, *eye_stages = (
            stage.add(base.adaptation) if base.adaptation else stage
            for base, stage in zip(self._bases, stages, strict=True)
        )
        eyes = {
            eye: replace(eye_base, adaptation=eye_stage)
            for eye, eye_base, eye_stage in zip(base.eyes, eye_bases, eye_stages, strict=True)
        }
        name = base.name if self._is_calibrated else Method.RIDGE
        return replace(base, name=name, adaptation=stage, eyes=eyes, held_out_error_cm=None)
