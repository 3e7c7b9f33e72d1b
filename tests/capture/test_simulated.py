import numpy as np
import pytest

from foveate import Tracker
from foveate.capture.simulated import BLINK_INTERVAL_S, Behavior, SimulatedParticipant
from foveate.gaze.reason import Reason


def track_behavior(screen, behavior, time_s=0.0, blinks=True):
    participant = SimulatedParticipant(screen)
    participant.attention = lambda _: np.array([0.5, 0.5])
    participant.behavior = lambda _: behavior
    participant.blinks = blinks
    return Tracker((screen.width_mm, screen.height_mm)).process(participant.render_image(time_s), time_s)


@pytest.mark.parametrize(
    ("behavior", "reason"),
    [(Behavior.ATTENTIVE, None), (Behavior.EYES_CLOSED, Reason.EYES_CLOSED), (Behavior.ABSENT, Reason.NO_FACE)],
)
def test_behavior_determines_the_missing_gaze_reason(screen, behavior, reason):
    assert track_behavior(screen, behavior).reason is reason


def test_looking_away_produces_valid_off_screen_gaze(screen):
    sample = track_behavior(screen, Behavior.LOOKING_AWAY)
    assert sample.valid
    assert not sample.on_screen


def test_either_eye_can_be_hidden(screen):
    right_hidden_sample = track_behavior(screen, Behavior.RIGHT_EYE_HIDDEN)
    left_hidden_sample = track_behavior(screen, Behavior.LEFT_EYE_HIDDEN)
    assert right_hidden_sample.right_eye_probability < 0.35 < right_hidden_sample.left_eye_probability
    assert left_hidden_sample.left_eye_probability < 0.35 < left_hidden_sample.right_eye_probability


@pytest.mark.parametrize("blinks", [True, False])
def test_periodic_blinks_can_be_disabled(screen, blinks):
    assert track_behavior(screen, Behavior.ATTENTIVE, BLINK_INTERVAL_S - 0.05, blinks).valid != blinks
