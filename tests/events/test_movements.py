import numpy as np
import pytest

from foveate.events.movements import MovementKind, detect_movements
from foveate.events.sample import PupilSample

TIMES_S = np.arange(100) / 100


def detect_in_trajectory(x_px, closed_probability=0.0, iris_radius_px=60.0):
    columns = zip(TIMES_S, *np.broadcast_arrays(x_px, closed_probability, TIMES_S)[:2], strict=True)
    samples = (PupilSample(t, x, 200, 3, closed, 10, 0, t, t, 1, iris_radius_px) for t, x, closed in columns)
    return list(detect_movements(samples))


@pytest.mark.parametrize("scale", [0.25, 1, 4])
def test_saccade_is_detected_at_any_image_scale(scale):
    (saccade,) = detect_in_trajectory(scale * np.interp(TIMES_S, [0.3, 0.35], [100, 150]), iris_radius_px=60 * scale)
    assert saccade.kind == MovementKind.SACCADE
    assert (saccade.start_s, saccade.end_s) == pytest.approx((0.3, 0.35), abs=0.011)
    assert (saccade.amplitude_px, saccade.peak_velocity_px_s) == pytest.approx((50 * scale, 1000 * scale))


def test_smooth_pursuit_and_jitter_are_not_saccades():
    assert detect_in_trajectory(100 + 60 * TIMES_S + np.random.default_rng(0).normal(0, 0.7, 100)) == []


def test_blink_is_not_split_by_one_low_probability_and_suppresses_the_overlapping_saccade():
    closed_probability = np.zeros(100)
    closed_probability[33:45] = 0.9
    closed_probability[38] = 0.4
    (blink,) = detect_in_trajectory(np.interp(TIMES_S, [0.3, 0.35], [100, 150]), closed_probability)
    assert blink[:3] == (MovementKind.BLINK, 0.33, 0.44)


def test_single_closed_sample_is_not_a_blink():
    assert detect_in_trajectory(100, np.arange(100) == 50) == []


def test_displacement_across_missing_samples_is_not_a_saccade():
    assert detect_in_trajectory(np.repeat([100, 100, np.nan, 300], 25)) == []


def test_movement_in_progress_is_reported_at_the_end_of_the_stream():
    (blink,) = detect_in_trajectory(100, TIMES_S >= 0.9)
    assert blink[:3] == (MovementKind.BLINK, 0.9, 0.99)
