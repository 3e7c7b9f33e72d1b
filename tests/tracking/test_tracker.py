"""The tracker's public interface and its validity rules, on images of the simulated participant."""

import math
import subprocess
import sys

import cv2
import numpy as np
import pytest

from foveate import FoveateError
from foveate.capture.simulated import Behavior
from foveate.gaze.reason import Reason
from support.calibration import BIAS_MM, make_participant


def render_fixation(screen, x, y, time_s=0, **options):
    return make_participant(screen, (x, y)).render_image(time_s, **options)


def measure_error_mm(sample, point, screen):
    return screen.distance_mm(np.array([sample.x, sample.y]), np.array(point))


def test_uncalibrated_gaze_is_approximately_correct(tracker, screen):
    for time_s, point in enumerate([(0.15, 0.2), (0.85, 0.2), (0.5, 0.5), (0.15, 0.8), (0.85, 0.8)]):
        sample = tracker.process(render_fixation(screen, *point, time_s), time_s)
        assert sample.valid
        assert sample.reason is None
        assert measure_error_mm(sample, point, screen) < 70


@pytest.mark.parametrize(
    ("reason", "render"),
    [
        ("no_face", lambda screen: np.full((480, 640, 3), 90, np.uint8)),
        ("eyes_closed", lambda screen: render_fixation(screen, 0.5, 0.5, 1, eyes_closed=True)),
        ("eyes_out_of_frame", lambda screen: render_fixation(screen, 0.5, 0.5, 1)[:, 285:]),
        ("image_rotated", lambda screen: np.rot90(render_fixation(screen, 0.5, 0.5, 1), 1)),
        ("image_rotated", lambda screen: np.rot90(render_fixation(screen, 0.5, 0.5, 1), 2)),
        ("image_rotated", lambda screen: np.rot90(render_fixation(screen, 0.5, 0.5, 1), 3)),
    ],
)
def test_missing_gaze_is_nan_with_a_reason_and_never_the_last_value(tracker, screen, reason, render):
    assert tracker.process(render_fixation(screen, 0.5, 0.5), 0).valid
    sample = tracker.process(render(screen), 0.5)
    assert (sample.valid, sample.reason, sample.on_screen) == (False, reason, False)
    assert all(map(math.isnan, (sample.x, sample.y, sample.raw_x, sample.raw_y, sample.left_x, sample.right_y)))


def test_closed_eyes_give_no_gaze_however_long_they_are_closed(tracker, screen):
    participant = make_participant(screen, (0.5, 0.5))
    participant.behavior = lambda time_s: Behavior.EYES_CLOSED if 0.45 < time_s < 2.45 else Behavior.ATTENTIVE
    samples = [tracker.process(participant.render_image(index / 10), index / 10) for index in range(28)]
    assert [sample.valid for sample in samples] == [True] * 5 + [False] * 20 + [True] * 3
    assert samples[25].y == pytest.approx(samples[4].y, abs=0.05)


def test_a_repeated_image_is_no_sample_and_a_frozen_one_has_its_own_reason(tracker, screen):
    image_times_s = [0, 0.1, 0.1, 0.3, *[0.4] * 10, 1.4]
    reasons = [
        tracker.process(render_fixation(screen, 0.5, 0.5, image_time_s), index / 10).reason
        for index, image_time_s in enumerate(image_times_s)
    ]
    assert reasons[:6] == [None, None, Reason.REPEATED, None, None, Reason.REPEATED]
    assert reasons[-4:] == [Reason.FROZEN_IMAGE] * 3 + [None]


def test_gaze_beside_the_screen_is_flagged(tracker, screen):
    sample = tracker.process(render_fixation(screen, 1.35, 0.5), 0)
    assert (sample.valid, sample.on_screen, sample.x) == (True, False, 1)
    assert sample.raw_x > 1.1


def test_head_position_and_roll_are_from_the_persons_perspective(tracker, screen):
    transform = cv2.getRotationMatrix2D((320, 240), 12, 1) + [[0, 0, -100], [0, 0, 60]]
    sample = tracker.process(cv2.warpAffine(render_fixation(screen, 0.5, 0.5), transform, (640, 480)), 0)
    assert (sample.head_x_mm, sample.head_y_mm) == pytest.approx((90, 45), abs=15)
    assert sample.head_roll_deg == pytest.approx(12, abs=3)


@pytest.mark.parametrize(("field", "direction"), [("head_yaw_deg", (-1, 0)), ("head_pitch_deg", (0, 1))])
def test_head_yaw_is_positive_to_the_persons_right_and_pitch_is_positive_down(tracker, screen, field, direction):
    """A head rotation moves the nose, which is nearest to the camera, further than the outline of the face."""
    image = render_fixation(screen, 0.5, 0.5)
    tracker.process(image, 0)
    head = tracker.extractor.face_crops.head
    nose_px = head.intrinsics.project(head.position_mm + (0, 35, 0))
    grid_px = np.indices((480, 640))[::-1].transpose(1, 2, 0)
    shift_weights = np.exp(-((grid_px - nose_px) ** 2).sum(-1, keepdims=True) / (2 * 55**2))
    angles_deg = []
    for time_s, shift_px in enumerate((-16, 16), 1):
        source_px = (grid_px - shift_px * shift_weights * direction).astype(np.float32)
        angles_deg.append(getattr(tracker.process(cv2.remap(image, source_px, None, cv2.INTER_LINEAR), time_s), field))
    assert angles_deg[1] > angles_deg[0] + 8


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_gray_and_four_channel_frames_are_accepted(tracker, screen, conversion):
    expected = tracker.process(render_fixation(screen, 0.3, 0.6), 0)
    sample = tracker.process(cv2.cvtColor(render_fixation(screen, 0.3, 0.6, 1), conversion), 1)
    assert (sample.x, sample.y) == pytest.approx((expected.x, expected.y), abs=0.06)


@pytest.mark.parametrize("frame", [None, np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), np.zeros(9, np.uint8)])
def test_an_invalid_frame_is_refused(tracker, frame):
    with pytest.raises(FoveateError, match="a frame must be"):
        tracker.process(frame, 0)


def test_a_reset_clears_all_participant_state(tracker, screen, ridge_profile):
    def track_next_participant():
        return [tracker.process(render_fixation(screen, 0.6, 0.4, time_s), time_s) for time_s in (1.0, 1.1, 1.2)]

    expected = track_next_participant()
    tracker.reset(ridge_profile)
    tracker.state = tracker.state.with_camera_position((0, 280))
    for time_s in (0.7, 0.8):
        tracker.process(make_participant(screen, (0.55, 0.4), BIAS_MM).render_image(time_s), time_s)
        assert tracker.learn(0.6, 0.5)
    tracker.process(render_fixation(screen, 0.5, 0.5, 0.9, eyes_closed=True), 0.9)
    tracker.reset()
    assert (tracker.profile, tracker.learned_sample_count, tracker.learn(0.5, 0.5)) == (None, 0, False)
    assert repr(track_next_participant()) == repr(expected)


def test_importing_and_using_the_tracker_loads_no_slow_library_and_prints_nothing():
    program = """
import sys
from foveate import Tracker
from foveate.capture.simulated import SimulatedParticipant
tracker = Tracker(screen_mm=(300, 200))
assert tracker.process(SimulatedParticipant(tracker.screen).render_image(0), 0).valid
assert tracker.learn(0.5, 0.5)
assert not (loaded := {"PySide6", "polars", "autograd", "numba", "pylsl", "torch"} & set(sys.modules)), loaded
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
