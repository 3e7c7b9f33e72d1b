"""FPGC's layers and its training."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from foveate import FoveateError
from foveate.calibration import fpgc, fpgc_fitting
from foveate.calibration.fitting import fit_calibrators
from foveate.calibration.fpgc_fitting import fit_fpgc
from foveate.calibration.method import Method
from foveate.calibration.profile import load_profile, save_profile
from foveate.calibration.ridge import fit_ridge
from foveate.calibration.sample_filter import filter_samples
from foveate.calibration.validation import measure_accuracy


@pytest.fixture(scope="module")
def usable_samples(calibration_samples, screen):
    return filter_samples(calibration_samples, screen).get_usable_samples()


@pytest.mark.parametrize("method", [Method.AUTO, Method.FPGC_FC, Method.FPGC_CNN])
def test_each_method_halves_the_error_and_reloads_to_the_same_predictions(
    method, usable_samples, validation_samples, screen, ridge_profile, tmp_path, monkeypatch
):
    monkeypatch.setattr(fpgc_fitting, "MAX_TRAINING_STEPS", 3)
    *_, calibrator = fit_calibrators(usable_samples, screen, method)
    quality_before, quality_after = (
        measure_accuracy(validation_samples, candidate, screen).quality for candidate in (None, calibrator)
    )
    assert quality_after.accuracy_cm < quality_before.accuracy_cm / 2
    assert method is Method.AUTO or calibrator.name == method
    if calibrator.fpgc:
        assert np.any(calibrator.fpgc.layers["fc2"])
    save_profile(replace(ridge_profile, calibrator=calibrator), tmp_path / "profile.npz")
    loaded_calibrator = load_profile(tmp_path / "profile.npz").calibrator
    features = validation_samples.features
    assert np.array_equal(loaded_calibrator.predict(features), calibrator.predict(features))
    assert loaded_calibrator.predict(features[7]) == pytest.approx(calibrator.predict(features)[7], abs=1e-4)


def test_collinear_targets_preserve_the_gain_of_the_other_axis(usable_samples, screen, validation_samples):
    row_samples = usable_samples[usable_samples.targets[:, 1] == 0.07]
    noise = np.random.default_rng(0).normal(0, 0.05, row_samples.targets.shape)
    noisy_samples = replace(
        row_samples, features=replace(row_samples.features, estimate=row_samples.features.estimate + noise)
    )
    *_, calibrator = fit_calibrators(noisy_samples, screen, Method.FPGC_FC)
    features = validation_samples.features
    assert np.polyfit(features.estimate[:, 1], calibrator.apply_stages(features)[:, 1], 1)[0] == pytest.approx(
        1, abs=0.05
    )


def test_a_single_target_is_rejected(usable_samples, screen):
    with pytest.raises(FoveateError, match="three or more distinct"):
        list(fit_calibrators(usable_samples[(usable_samples.targets == 0.5).all(1)], screen, Method.FPGC_FC))


def test_fpgc_has_the_papers_layers_and_starts_as_the_identity():
    rng = np.random.default_rng(0)
    maps, points = rng.normal(size=(3, 7, 7, 48)), rng.uniform(-0.5, 1.5, (3, 2))
    dense_widths = {"fc1": 1024, "fc2": 2, "fc_l1": 2048, "fc_l2": 2, "fc_o1": 2048, "fc_o2": 2}
    for convolutional, expected_widths in (
        (False, dense_widths),
        (True, dense_widths | {"conv1": 256, "conv2": 16, "conv3": 128, "conv4": 16}),
    ):
        weights = fpgc.create_random_weights(maps.shape[1:], convolutional, rng)
        assert {name: weight.shape[1] for name, weight in weights.items() if weight.ndim == 2} == expected_widths
        assert fpgc.predict_points(np, weights, maps, fpgc.convert_to_logits(points)) == pytest.approx(points, abs=1e-5)


def test_the_default_method_does_not_train_fpgc(usable_samples, screen):
    assert [calibrator.name for calibrator in fit_calibrators(usable_samples, screen)] == ["ridge"]


def test_cancelled_training_yields_only_ridge(usable_samples, screen):
    cancel_event = threading.Event()
    calibrators = fit_calibrators(
        usable_samples, screen, Method.FPGC_CNN, lambda fraction: fraction and cancel_event.set(), cancel_event
    )
    assert [calibrator.name for calibrator in calibrators] == ["ridge"]


@pytest.mark.parametrize("method", [Method.FPGC_FC, Method.FPGC_CNN])
def test_maps_of_another_shape_are_fitted_and_training_reports_a_decreasing_error(
    usable_samples, screen, method, monkeypatch
):
    """The maps encode an error that the geometry stage cannot fit."""
    monkeypatch.setattr(fpgc_fitting, "MAX_TRAINING_STEPS", 15)
    error = np.random.default_rng(0).normal(0, 0.1, usable_samples.targets.shape)
    maps = np.zeros((len(usable_samples), 3, 2, 2, 3), np.float32)
    maps[:, 1:] = error[:, None, :, None, None]
    features = replace(usable_samples.features, estimate=usable_samples.targets + error, maps=maps)
    samples = replace(usable_samples, features=features)
    ridge = fit_ridge(samples, screen)
    errors_cm = []
    calibrator = fit_fpgc(
        samples, ridge, screen, method, lambda _: None, threading.Event(), lambda *values: errors_cm.append(values)
    )
    before_mm, after_mm = (
        screen.distance_mm(points, samples.targets).mean()
        for points in (ridge.geometry.apply(features), calibrator.apply_stages(features))
    )
    assert after_mm < 0.75 * before_mm
    if method is Method.FPGC_CNN:
        assert len(errors_cm) == 6
        assert min(held_out_cm for _, held_out_cm in errors_cm) < errors_cm[0][1]


def test_ten_samples_halve_the_error(usable_samples, screen, validation_samples):
    *_, calibrator = fit_calibrators(usable_samples.subsample(10), screen, Method.FPGC_FC)
    quality_before, quality_after = (
        measure_accuracy(validation_samples, candidate, screen).quality for candidate in (None, calibrator)
    )
    assert calibrator.name == Method.FPGC_FC
    assert quality_after.accuracy_cm < quality_before.accuracy_cm / 2
