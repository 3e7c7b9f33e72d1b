"""The linear calibrators, their held-out error, and validation."""

from dataclasses import replace

import numpy as np
import pytest

from foveate.calibration.fitting import fit_calibrators
from foveate.calibration.kernel_regression import (
    average_over_prior_scales,
    estimate_robust_variances,
    solve_kernel_ridge,
)
from foveate.calibration.method import Method
from foveate.calibration.sample_filter import filter_samples
from foveate.calibration.validation import measure_accuracy


@pytest.fixture(scope="module")
def kept(calibration_samples, screen):
    return filter_samples(calibration_samples, screen).get_usable_samples().subsample(200)


def shift_estimates(samples, shift):
    features = samples.features
    shifted_features = replace(
        features, estimate=features.estimate + shift, eye_estimates=features.eye_estimates + shift[..., None, :]
    )
    return replace(samples, features=shifted_features)


def compute_error_cm(points, samples, screen):
    return screen.distance_mm(points, samples.targets)[samples.settled & samples.has_gaze].mean() / 10


@pytest.mark.parametrize("method", [Method.OFFSET, Method.RIDGE])
def test_each_linear_method_halves_the_error_and_predicts_it(method, kept, validation_samples, screen):
    (calibrator,) = fit_calibrators(kept, screen, method)
    quality_before, quality_after = (
        measure_accuracy(validation_samples, candidate, screen).quality for candidate in (None, calibrator)
    )
    assert calibrator.name == method
    assert quality_after.accuracy_cm < quality_before.accuracy_cm / 2
    error_cm = compute_error_cm(calibrator.predict(validation_samples.features), validation_samples, screen)
    assert error_cm / 2 < calibrator.held_out_error_cm < 2.5 * error_cm


def test_collinear_targets_preserve_the_gain_of_the_other_axis(kept, screen, validation_samples):
    row_samples = kept[kept.targets[:, 1] == 0.07]
    noise = np.random.default_rng(0).normal(0, 0.05, row_samples.targets.shape)
    (calibrator,) = fit_calibrators(shift_estimates(row_samples, noise), screen, Method.RIDGE)
    features = validation_samples.features[validation_samples.has_gaze]
    assert np.polyfit(features.estimate[:, 1], calibrator.predict(features)[:, 1], 1)[0] == pytest.approx(1, abs=0.05)


def test_one_target_gives_an_offset_and_no_held_out_error(kept, screen, validation_samples):
    centre_samples = kept[(kept.targets == 0.5).all(1)]
    (calibrator,) = fit_calibrators(centre_samples, screen)
    (offset_calibrator,) = fit_calibrators(centre_samples, screen, Method.OFFSET)
    features = validation_samples.features[validation_samples.has_gaze]
    assert calibrator.predict(features) == pytest.approx(offset_calibrator.predict(features), abs=0.01)
    assert calibrator.held_out_error_cm is None


def test_two_targets_with_local_errors_do_not_degrade_an_accurate_estimate(kept, screen, validation_samples):
    corner_samples = kept[(kept.targets == (0.05, 0.07)).all(1) | (kept.targets == (0.95, 0.93)).all(1)]
    local_errors = np.where(corner_samples.targets[:, :1] < 0.5, (30, 40), (-25, -45)) / screen.size_mm
    corner_samples = shift_estimates(
        corner_samples, corner_samples.targets + local_errors - corner_samples.features.estimate
    )
    test_samples = shift_estimates(
        validation_samples, validation_samples.targets - validation_samples.features.estimate
    )
    (calibrator,) = fit_calibrators(corner_samples, screen)
    assert compute_error_cm(calibrator.predict(test_samples.features), test_samples, screen) < 0.3


def test_two_targets_remove_a_large_offset(kept, screen, validation_samples):
    shift = np.array([0, -200]) / screen.size_mm
    corner_samples = kept[(kept.targets == (0.05, 0.07)).all(1) | (kept.targets == (0.95, 0.93)).all(1)]
    (calibrator,) = fit_calibrators(shift_estimates(corner_samples, shift), screen)
    test_samples = shift_estimates(validation_samples, shift)
    assert compute_error_cm(calibrator.predict(test_samples.features), test_samples, screen) < 3.5


def test_validation_measures_a_known_error(validation_samples, screen):
    jitter_mm = np.outer((-1) ** np.arange(len(validation_samples)), (0, 5))
    features = validation_samples.features
    estimate = validation_samples.targets + (jitter_mm + (20, 0)) / screen.size_mm
    features = replace(features, estimate=estimate, eye_estimates=np.stack([estimate] * 2, 1))
    quality = measure_accuracy(replace(validation_samples, features=features), None, screen).quality
    assert (quality.accuracy_cm, quality.precision_cm) == pytest.approx((2, 1), abs=0.03)
    assert quality.accuracy_deg == pytest.approx(2.05, abs=0.2)
    assert 0 < quality.data_loss < 0.08


@pytest.mark.parametrize("seed", range(4))
def test_kernel_regression_recovers_a_line_despite_outliers(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(-1, 1, 60)
    errors_mm = 25 + 40 * inputs + rng.normal(0, 2, 60)
    errors_mm[::10] += 200
    kernel = 40**2 * np.outer(inputs, inputs)
    variances = estimate_robust_variances(kernel, errors_mm, np.full(60, 2.0))
    averaged_fit, _ = average_over_prior_scales(kernel, errors_mm, variances, np.array([0.5, 1, 2]))
    for fit in (solve_kernel_ridge(kernel, errors_mm, variances), averaged_fit):
        assert (fit.offset_mm, 40**2 * inputs @ fit.dual_weights) == pytest.approx((25, 40), abs=1.5)
