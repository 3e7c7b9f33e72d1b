"""`Tracker.learn`, on the simulated participant's features."""

from dataclasses import replace

import numpy as np
import pytest

from foveate import FoveateError
from foveate.calibration.fitting import fit_calibrators
from foveate.calibration.method import Method
from foveate.calibration.online import CAPACITY
from foveate.calibration.profile import load_profile, save_profile
from foveate.gaze.features import Observation
from foveate.gaze.reason import Reason
from foveate.tracking.drift import Drift, DriftVerdict, apply_drift_correction


@pytest.fixture(scope="module")
def clicks(calibration_samples):
    """Frames of the nine-point task, in which gaze is on the target."""
    samples = calibration_samples
    return samples[samples.settled & samples.has_gaze & (samples.time_s > 52)]


@pytest.fixture(scope="module")
def test_samples(validation_samples):
    return validation_samples[validation_samples.settled & validation_samples.has_gaze].subsample(24)


def interpret_row(tracker, samples, row):
    return tracker.interpret(Observation(float(row), samples.frame_px, samples.features[row], None))


def learn_samples(tracker, samples):
    for row, target in enumerate(samples.targets):
        interpret_row(tracker, samples, row)
        assert tracker.learn(*target)


def get_points(tracker, samples):
    results = [interpret_row(tracker, samples, row) for row in range(len(samples))]
    return np.array([(result.raw_x, result.raw_y) for result in results])


def measure_error_mm(tracker, samples):
    return tracker.screen.distance_mm(get_points(tracker, samples), samples.targets).mean()


def test_ten_clicks_without_a_profile_match_batch_ridge(tracker, clicks, test_samples, screen):
    uncalibrated_mm = measure_error_mm(tracker, test_samples)
    (batch_calibrator,) = fit_calibrators(clicks.subsample(10), screen, Method.RIDGE)
    batch_mm = screen.distance_mm(batch_calibrator.predict(test_samples.features), test_samples.targets).mean()
    learn_samples(tracker, clicks.subsample(10))
    assert tracker.learned_sample_count == 10
    assert measure_error_mm(tracker, test_samples) < min(batch_mm + 2, uncalibrated_mm / 2)


@pytest.mark.parametrize("rows", [[0, 1], [3, 7], [8, 9]])
def test_two_outliers_among_ten_clicks_are_ignored(tracker, clicks, test_samples, rows):
    samples = clicks.subsample(10)
    learn_samples(tracker, samples[np.delete(np.arange(10), rows)])
    clean_mm = measure_error_mm(tracker, test_samples)
    targets = samples.targets.copy()
    targets[rows] = (targets[rows] + (0.45, 0.4)) % 1
    tracker.reset()
    learn_samples(tracker, replace(samples, targets=targets))
    assert measure_error_mm(tracker, test_samples) < clean_mm + 2


def test_an_outlier_does_not_change_a_good_profile(tracker, ridge_profile, clicks, test_samples):
    tracker.reset(ridge_profile)
    expected = get_points(tracker, test_samples)
    learn_samples(tracker, replace(clicks.subsample(1), targets=np.array([[0.9, 0.1]])))
    assert get_points(tracker, test_samples) == pytest.approx(expected, abs=0.005)


def test_clicks_correct_a_profile_that_has_drifted(tracker, ridge_profile, clicks, test_samples):
    tracker.reset(replace(ridge_profile, calibrator=ridge_profile.calibrator.with_offset(np.array([0.12, -0.2]))))
    assert measure_error_mm(tracker, test_samples) > 60
    learn_samples(tracker, clicks.subsample(8))
    assert measure_error_mm(tracker, test_samples) < 20


def test_many_clicks_on_one_point_do_not_evict_the_calibration_of_the_others(tracker, clicks, test_samples):
    learn_samples(tracker, clicks.subsample(18))
    expected_mm = measure_error_mm(tracker, test_samples)
    corner_rows = np.flatnonzero((clicks.targets == (0.95, 0.07)).all(1))
    learn_samples(tracker, clicks[np.resize(corner_rows, 3 * CAPACITY)])
    assert measure_error_mm(tracker, test_samples) < expected_mm + 4


def test_an_exported_profile_reproduces_the_learned_gaze_and_learning_continues(
    tracker, clicks, test_samples, tmp_path
):
    assert tracker.export_profile() is None
    for samples in (clicks.subsample(10), clicks.subsample(7)):
        learn_samples(tracker, samples)
        expected = get_points(tracker, test_samples)
        save_profile(tracker.export_profile(), tmp_path / "learned.npz")
        tracker.reset(load_profile(tmp_path / "learned.npz"))
        assert get_points(tracker, test_samples) == pytest.approx(expected)
        assert measure_error_mm(tracker, test_samples) < 20


def test_drift_correction_includes_the_learned_correction(tracker, clicks, test_samples):
    learn_samples(tracker, clicks.subsample(10))
    expected = get_points(tracker, test_samples) - (0.05, -0.1)
    drift = Drift(np.array([0.05, -0.1]), 3, DriftVerdict.DRIFTED)
    tracker.state = tracker.state.with_profile(apply_drift_correction(tracker, drift, (640, 480)))
    assert get_points(tracker, test_samples) == pytest.approx(expected)


def test_only_a_frame_with_gaze_is_learned(tracker, clicks):
    assert not tracker.learn(0.5, 0.5)
    interpret_row(tracker, clicks, 0)
    tracker.interpret(Observation(0.1, (640, 480), None, Reason.REPEATED))
    assert tracker.learn(0.5, 0.5)
    tracker.interpret(Observation(0.2, (640, 480), clicks.features[0], Reason.EYES_CLOSED))
    assert not tracker.learn(0.5, 0.5)


@pytest.mark.parametrize("point", [(960, 540), (0.5, float("nan")), (-1, 0.5)])
def test_coordinates_that_are_not_normalized_are_refused(tracker, point):
    with pytest.raises(FoveateError, match="outside the range 0 to 1"):
        tracker.learn(*point)


def test_clearing_the_samples_restores_the_profile(tracker, ridge_profile, clicks, test_samples):
    tracker.reset(ridge_profile)
    expected = get_points(tracker, test_samples)
    learn_samples(tracker, clicks.subsample(5))
    tracker.clear_learned_samples()
    assert np.array_equal(get_points(tracker, test_samples), expected)
