"""Blink detection, on features with the values that real eyes give."""

from dataclasses import replace

import numpy as np
import pytest

from foveate.gaze.blinks import BlinkDetector
from foveate.gaze.features import Features

OPEN = (1, 1), 0.5, 1  # eye probabilities, the estimate's y, and the relative spread
LOOKING_DOWN = (0.25, 0.15), 1.05, 2
CLOSED = (0.2, 0.13), 1.3, 2.5
CLOSED_WITH_ONE_EYE_MISCLASSIFIED = (0.8, 0.26), 1.3, 2.5
CLOSED_WITH_A_HIGH_ESTIMATE = (0.23, 0.05), 1.0, 2.5
CLOSING = (1, 0.9), 0.85, 1.4


@pytest.fixture
def estimate_confidences(tracker, screen):
    zero_features = Features.create_zeros(tracker.state.network)

    def estimate_sequence(states, rate_hz=30, distance_mm=600.0):
        detector = BlinkDetector(screen)
        frames = (
            replace(
                zero_features,
                eye_probabilities=np.array(probabilities),
                estimate=np.array([0.5, y]),
                spread_mm=np.full(2, 30.0 * spread),
                eye_spreads_mm=np.full((2, 2), 40.0 * spread),
                position_mm=np.array([0, 0, distance_mm]),
            )
            for probabilities, y, spread in states
        )
        return [detector.estimate_confidence(frame, index / rate_hz) for index, frame in enumerate(frames)]

    return estimate_sequence


def test_lowered_eyelids_at_a_near_screen_give_gaze_after_a_blinks_duration(estimate_confidences):
    confidences = estimate_confidences([OPEN] * 5 + [LOOKING_DOWN] * 25 + [((0.01, 0.01), 1, 2)], distance_mm=400)
    assert confidences[4] == confidences[29] == 1
    assert confidences[5] == confidences[30] == 0


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
@pytest.mark.parametrize("state", [CLOSED, CLOSED_WITH_A_HIGH_ESTIMATE, CLOSED_WITH_ONE_EYE_MISCLASSIFIED])
def test_closed_eyes_give_no_gaze_for_as_long_as_they_are_closed(estimate_confidences, state, rate_hz):
    confidences = estimate_confidences([OPEN] * 5 + [state] * 3 * rate_hz + [OPEN] * rate_hz, rate_hz)
    assert not any(confidences[5:-rate_hz])
    assert all(confidences[-rate_hz:])
    assert confidences[-1] == 1


def test_the_frames_at_a_blinks_edges_have_low_confidence(estimate_confidences):
    confidences = estimate_confidences([OPEN] * 5 + [CLOSING] + [CLOSED] * 3 + [CLOSING] * 5)
    assert all(0 < confidence < 0.1 for confidence in [confidences[5], *confidences[9:]])


def test_one_open_eye_is_sufficient_even_at_the_bottom_edge(estimate_confidences):
    assert estimate_confidences([OPEN] * 5 + [((0, 1), 1, 1)] * 2)[-1] == 1
    assert estimate_confidences([((0, 0.9), 0.5, 1)]) == [1]


def test_a_downward_saccade_has_low_confidence_for_one_frame_only(estimate_confidences):
    assert estimate_confidences([OPEN] * 3 + [((1, 1), 0.9, 1)] * 2) == [1, 1, 1, pytest.approx(0.05), 1]
