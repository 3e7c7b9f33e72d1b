"""Per-eye gaze, and tracking while one eye is hidden."""

import numpy as np
import pytest

from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.calibration.profile import load_profile, save_profile
from foveate.capture.simulated import Behavior
from foveate.gaze.reason import Reason
from support.calibration import BIAS_MM, make_participant

POINTS = np.array([(0.2, 0.25), (0.8, 0.3), (0.5, 0.5), (0.75, 0.8), (0.3, 0.7)])


def track_points(tracker, behavior, bias_mm=BIAS_MM):
    samples = []
    for time_s, point in enumerate(POINTS):
        participant = make_participant(tracker.screen, point, bias_mm)
        participant.behavior = lambda _: behavior
        samples.append(tracker.process(participant.render_image(time_s), time_s))
    return samples


def measure_error_mm(samples, prefix, screen):
    points = np.array([(getattr(sample, f"{prefix}x"), getattr(sample, f"{prefix}y")) for sample in samples])
    return screen.distance_mm(points, POINTS).mean()


def test_each_eye_has_its_own_calibrated_gaze(tracker, ridge_profile, screen):
    tracker.reset(ridge_profile)
    samples = track_points(tracker, Behavior.ATTENTIVE)
    assert max(measure_error_mm(samples, prefix, screen) for prefix in ("left_", "right_", "raw_")) < 18
    assert all(sample.left_x != sample.right_x for sample in samples)


@pytest.mark.parametrize("is_calibrated", [True, False])
@pytest.mark.parametrize(
    ("behavior", "hidden", "visible"),
    [(Behavior.RIGHT_EYE_HIDDEN, "right_", "left_"), (Behavior.LEFT_EYE_HIDDEN, "left_", "right_")],
)
def test_gaze_comes_from_the_visible_eye(tracker, ridge_profile, screen, is_calibrated, behavior, hidden, visible):
    tracker.reset(ridge_profile if is_calibrated else None)
    samples = track_points(tracker, behavior, BIAS_MM if is_calibrated else (0, 0))
    assert all(np.isnan(getattr(sample, f"{hidden}x")) for sample in samples)
    assert measure_error_mm(samples, "raw_", screen) == pytest.approx(measure_error_mm(samples, visible, screen))
    assert measure_error_mm(samples, "raw_", screen) < (35 if is_calibrated else 80)


def test_a_calibration_with_one_eye_uses_that_eye_only(tracker, collect_samples, screen, tmp_path):
    def render_with_hidden_eye(time_s, participant):
        participant.behavior = lambda _: Behavior.LEFT_EYE_HIDDEN
        return participant.render_image(time_s)

    samples = collect_samples(["nine-points"], bias_mm=BIAS_MM, rate_hz=2, render=render_with_hidden_eye)
    save_profile(make_profile(samples, screen, tracker.setup, Method.AUTO)[0], tmp_path / "profile.npz")
    tracker.reset(load_profile(tmp_path / "profile.npz"))
    assert measure_error_mm(track_points(tracker, Behavior.LEFT_EYE_HIDDEN), "", screen) < 20
    assert measure_error_mm(track_points(tracker, Behavior.ATTENTIVE), "", screen) < 40
    assert {sample.reason for sample in track_points(tracker, Behavior.RIGHT_EYE_HIDDEN)} == {Reason.EYE_HIDDEN}
