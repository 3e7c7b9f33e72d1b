from dataclasses import replace

import numpy as np
import pytest

from foveate.gaze.features import Observation
from foveate.tracking.smoothing import Smoother


def smooth_points(points_mm, times_s):
    smoother = Smoother()
    return np.array(
        [smoother.add_sample(*point_mm, time_s) for point_mm, time_s in zip(points_mm, times_s, strict=True)]
    )


@pytest.mark.parametrize("noise_mm", [3, 10, 25])
def test_fixation_noise_is_reduced(noise_mm):
    raw_mm = np.random.default_rng(0).normal(100, noise_mm, (300, 2))
    steps_mm = np.diff(smooth_points(raw_mm, np.arange(300) / 30)[30:], axis=0)
    assert steps_mm.std() < 0.3 * np.diff(raw_mm, axis=0).std()


@pytest.mark.parametrize("rate_hz", [15, 30, 60])
@pytest.mark.parametrize("amplitude_mm", [50, 300])
def test_a_saccade_is_followed_within_100_ms(rate_hz, amplitude_mm):
    rng = np.random.default_rng(1)
    times_s = np.arange(int(1.1 * rate_hz) + 1) / rate_hz
    saccade_mm = np.outer(times_s >= 1, (amplitude_mm, 0))
    final_mm = [smooth_points(saccade_mm + rng.normal(0, 8, saccade_mm.shape), times_s)[-1, 0] for _ in range(30)]
    assert np.mean(final_mm) > 0.85 * amplitude_mm


def test_a_gap_or_a_clock_restart_resets_the_filter():
    points_mm = np.random.default_rng(2).normal(0, 2, (6, 2))
    assert smooth_points(points_mm, [0, 1, 2, 2, 0, 5]) == pytest.approx(points_mm)


@pytest.mark.parametrize(("blink_frame_count", "expected_mm"), [(10, 0), (30, 100)])
def test_history_is_kept_during_a_blink_but_not_during_a_long_closure(blink_frame_count, expected_mm):
    smoother = Smoother()
    for index in range(30):
        smoother.add_sample(0, 0, index / 30)
    for index in range(30, 30 + blink_frame_count):
        smoother.skip_frame(index / 30)
    assert smoother.add_sample(100, 100, (index + 1) / 30, 0.01) == pytest.approx([expected_mm] * 2, abs=1)


@pytest.mark.parametrize("confidence", [1, 0.5, 0.2])
def test_constant_low_confidence_does_not_delay_a_saccade(confidence):
    smoother = Smoother()
    rng = np.random.default_rng(0)
    points_mm = [
        smoother.add_sample(*rng.normal(60 * (index >= 90), 5, 2), index / 30, confidence) for index in range(94)
    ]
    assert min(points_mm[-1]) > 48


def test_a_frame_with_a_large_predicted_error_moves_gaze_less(tracker, ridge_profile, validation_samples):
    def measure_last_step(relative_uncertainty):
        tracker.reset(ridge_profile)
        features = validation_samples.features[10]
        outlier = replace(
            features, estimate=features.estimate + (0.02, 0), spread_mm=relative_uncertainty * features.spread_mm
        )
        frames = [features] * 9 + [outlier]
        *_, previous_sample, outlier_sample = [
            tracker.interpret(Observation(index / 30, (640, 480), frame, None)) for index, frame in enumerate(frames)
        ]
        return outlier_sample.x - previous_sample.x

    assert abs(measure_last_step(3)) < measure_last_step(1) / 2
