"""Each filter rule, on the simulated participant's images through the real pipeline."""

from dataclasses import replace

import numpy as np
import pytest

from foveate.calibration.messages import describe_filter_result
from foveate.calibration.sample_filter import CalibrationProblem, DropRule, filter_samples
from foveate.calibration.samples import CalibrationError, Samples
from foveate.capture.simulated import BLINK_INTERVAL_S, BLINK_S, DELAY_S, sample_idle_gaze_point
from foveate.gaze.features import Observation
from foveate.gaze.reason import Reason
from foveate.targets.timeline import LEAD_IN_S

RECTANGLE_TASKS = ["rectangle-top-left"]
RATE_HZ = 10


def count_kept_samples(result, start_s, end_s):
    return np.count_nonzero((result.kept.time_s > start_s) & (result.kept.time_s < end_s))


def replace_features(samples, **arrays):
    return replace(samples, features=replace(samples.features, **arrays))


def test_only_blinks_and_reaction_time_are_dropped_for_an_attentive_participant(calibration_samples, screen):
    result = filter_samples(calibration_samples, screen)
    dropped_counts = result.dropped_counts
    assert result.problem is None
    assert not result.kept.is_mirrored
    assert dropped_counts[DropRule.NOT_FOLLOWING] == dropped_counts[DropRule.FAR_FROM_TARGET] == 0
    assert 0 < dropped_counts[DropRule.EYES_CLOSED] < 1.5 * BLINK_S / BLINK_INTERVAL_S * len(calibration_samples)
    assert len(result.kept) + sum(dropped_counts.values()) == result.total_count == len(calibration_samples)
    assert np.array_equal(result.samples.time_s[[rule is None for rule in result.rules]], result.kept.time_s)
    assert describe_filter_result(result).startswith(f"Kept {len(result.kept)} of {result.total_count} samples")


@pytest.mark.parametrize("seed", range(8))
def test_attentive_samples_are_kept_with_any_offset_gain_and_noise(calibration_samples, screen, seed):
    rng = np.random.default_rng(seed)
    estimate = calibration_samples.features.estimate
    noise_mm = rng.normal(0, rng.uniform(5, 25), estimate.shape)
    estimate = estimate * rng.uniform(0.65, 1.4, 2) + (rng.uniform(-250, 250, 2) + noise_mm) / screen.size_mm
    result = filter_samples(replace_features(calibration_samples, estimate=estimate), screen)
    dropped_counts = result.dropped_counts
    assert result.problem is None
    assert dropped_counts[DropRule.NOT_FOLLOWING] + dropped_counts[DropRule.FAR_FROM_TARGET] < 0.03 * len(result.kept)


def test_a_very_low_vertical_gain_is_accepted(calibration_samples, screen):
    samples = replace_features(calibration_samples, estimate=calibration_samples.features.estimate * (0.8, 0.11))
    assert filter_samples(samples, screen).problem is None


def test_closed_eyes_are_dropped(collect_samples, screen):
    samples = collect_samples(
        RECTANGLE_TASKS, render=lambda time_s, participant: participant.render_image(time_s, eyes_closed=6 < time_s < 8)
    )
    result = filter_samples(samples, screen)
    assert count_kept_samples(result, 6, 8) == 0
    assert result.dropped_counts[DropRule.EYES_CLOSED] >= 2 * RATE_HZ - 1
    assert count_kept_samples(result, 8.05, 9) >= RATE_HZ - 1


def test_a_fixation_on_the_path_is_dropped_although_it_is_near_the_target(collect_samples, screen):
    samples = collect_samples(
        RECTANGLE_TASKS, get_gaze_point=lambda time_s, target: (0.5, 0.07) if 3.6 < time_s < 6.4 else target
    )
    result = filter_samples(samples, screen)
    assert count_kept_samples(result, 4.5, 5.7) == 0
    assert result.dropped_counts[DropRule.NOT_FOLLOWING] >= 1.2 * RATE_HZ
    assert count_kept_samples(result, 10, 13) >= 3 * RATE_HZ - 1


def test_gaze_away_from_a_fixation_target_is_dropped_as_an_outlier(collect_samples, screen):
    samples = collect_samples(
        ["nine-points"], rate_hz=5, get_gaze_point=lambda time_s, target: (0.9, 0.9) if 7 < time_s < 8 else target
    )
    result = filter_samples(samples, screen)
    assert count_kept_samples(result, 7.15, 8.05) == 0
    assert result.dropped_counts[DropRule.FAR_FROM_TARGET] == pytest.approx(5, abs=1)
    assert result.dropped_counts[DropRule.NOT_FOLLOWING] == 0


def test_unattended_targets_are_dropped_even_if_they_are_nearly_half_of_all_targets(collect_samples, screen):
    samples = collect_samples(
        ["nine-points"], rate_hz=3, get_gaze_point=lambda time_s, target: target if time_s < 17.5 else (0.5, 0.5)
    )
    result = filter_samples(samples, screen)
    assert count_kept_samples(result, 17.6, 30) == 0
    assert count_kept_samples(result, 0, 17.5) > 25


def test_a_brief_loss_of_one_eye_is_dropped_but_a_permanent_one_is_ignored(calibration_samples, screen):
    def filter_with_eye_hidden_until(end_s):
        probabilities = calibration_samples.features.eye_probabilities.copy()
        probabilities[calibration_samples.time_s < end_s, 0] = 0.3
        return filter_samples(replace_features(calibration_samples, eye_probabilities=probabilities), screen)

    assert count_kept_samples(filter_with_eye_hidden_until(10), 0, 10) == 0
    assert count_kept_samples(filter_with_eye_hidden_until(100), 0, 10) > 6 * RATE_HZ


def test_reaction_time_is_dropped(calibration_samples, screen):
    result = filter_samples(calibration_samples, screen)
    assert count_kept_samples(result, 0, LEAD_IN_S + 0.79) == 0
    assert count_kept_samples(result, LEAD_IN_S + 15.81, 2 * LEAD_IN_S + 16.79) == 0
    for onset_s in 4 * LEAD_IN_S + 42 + 3 * np.arange(9):
        assert count_kept_samples(result, onset_s + 0.01, onset_s + 0.74) == 0
        assert count_kept_samples(result, onset_s + 0.75, onset_s + 3) >= 2 * RATE_HZ
    assert result.dropped_counts[DropRule.REACTION_TIME] == pytest.approx(RATE_HZ * (3 + 9 * 0.75), abs=6)


def test_the_lag_is_estimated_and_removed(collect_samples, screen):
    samples = collect_samples(
        [*RECTANGLE_TASKS, "circle"], render=lambda time_s, participant: participant.render_image(time_s - 0.15)
    )
    result = filter_samples(samples, screen)
    assert result.lag_s == pytest.approx(DELAY_S + 0.15, abs=0.05)
    row_index = np.searchsorted(samples.time_s, 5)
    assert result.samples.targets[row_index, 0] < samples.targets[row_index, 0] - 0.03


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"get_gaze_point": lambda time_s, target: (0.5, 0.5)}, "eyes on the planet"),
        ({"get_gaze_point": lambda time_s, target: sample_idle_gaze_point(time_s)}, "eyes on the planet"),
        ({"get_gaze_point": lambda time_s, target: (target[0], 1 - target[1])}, "eyes on the planet"),
        ({"render": lambda time_s, person: person.render_image(time_s, eyes_closed=time_s > 6)}, "hard to see"),
        ({"render": lambda time_s, person: person.render_image(time_s) * np.uint8(time_s < 10)}, "whole face"),
        ({"render": lambda time_s, person: np.zeros((480, 640, 3), np.uint8)}, "no face was seen"),
    ],
)
@pytest.mark.parametrize(("task_name", "rate_hz"), [("rectangle-top-left", 5), ("nine-points", 2)])
def test_a_failed_calibration_raises_an_error_with_advice(collect_samples, screen, task_name, rate_hz, options, advice):
    with pytest.raises(CalibrationError, match=advice):
        filter_samples(collect_samples([task_name], rate_hz=rate_hz, **options), screen).get_usable_samples()


@pytest.mark.parametrize("end_s", [20, 100])
@pytest.mark.parametrize("rows", [np.s_[15:], "every seventh frame dropped"], ids=["start cut", "frames dropped"])
def test_targets_that_are_out_of_sync_with_the_frames_are_rejected(calibration_samples, screen, rows, end_s):
    samples = calibration_samples[calibration_samples.time_s < end_s]
    indices = np.arange(len(samples))
    shifted_samples = samples[indices[rows] if isinstance(rows, slice) else indices[indices % 7 != 6]]
    label_samples = samples[indices[: len(shifted_samples)]]
    mislabelled_samples = replace(
        shifted_samples, time_s=label_samples.time_s, targets=label_samples.targets, settled=label_samples.settled
    )
    assert filter_samples(mislabelled_samples, screen).problem is CalibrationProblem.OUT_OF_STEP


def test_repeated_images_are_neither_samples_nor_data_loss(calibration_samples):
    observations = [
        Observation(0, (640, 480), calibration_samples.features[0], None),
        Observation(0.1, (640, 480), None, Reason.REPEATED),
        Observation(0.2, (640, 480), None, Reason.FROZEN_IMAGE),
    ]
    samples = Samples.from_observations(observations, np.zeros((3, 2)))
    assert (len(samples), len(samples.missed_targets)) == (1, 1)
