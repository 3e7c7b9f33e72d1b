"""Mirrored and cropped frames, during a calibration and after it."""

import numpy as np
import pytest

from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.gaze.reason import Reason
from support.calibration import BIAS_MM, make_participant

POINTS = [(0.2, 0.25), (0.8, 0.3), (0.75, 0.8), (0.3, 0.7)] * 4


def mirror_image(image):
    return image[:, ::-1]


def track_points(tracker, screen, transform, start_s=0):
    """The samples for `POINTS`, and their errors in millimetres."""
    samples = [
        tracker.process(transform(make_participant(screen, point, BIAS_MM).render_image(time_s)), time_s)
        for time_s, point in enumerate(POINTS, start_s)
    ]
    return samples, screen.distance_mm(np.array([(sample.x, sample.y) for sample in samples]), np.array(POINTS))


@pytest.fixture(scope="module")
def mirrored_profile(collect_samples, ridge_profile, screen):
    samples = collect_samples(
        ["nine-points"],
        bias_mm=BIAS_MM,
        rate_hz=2,
        render=lambda time_s, participant: mirror_image(participant.render_image(time_s)),
    )
    return make_profile(samples, screen, ridge_profile.setup, Method.RIDGE)[0]


def test_a_calibration_on_mirrored_frames_gives_correct_gaze_and_head_position(tracker, screen, mirrored_profile):
    def shift_to_persons_right(image):
        return mirror_image(np.roll(image, -30, 1))

    assert mirrored_profile.calibrator.is_mirrored
    tracker.reset(mirrored_profile)
    assert track_points(tracker, screen, mirror_image)[1].mean() < 20
    assert all(sample.head_x_mm > 10 for sample in track_points(tracker, screen, shift_to_persons_right, 20)[0])


@pytest.mark.parametrize("was_mirrored", [False, True])
def test_a_profile_gives_no_gaze_for_frames_of_the_other_handedness(
    tracker, screen, ridge_profile, mirrored_profile, was_mirrored
):
    matching_transform, flipped_transform = (mirror_image, np.asarray) if was_mirrored else (np.asarray, mirror_image)
    tracker.reset(mirrored_profile if was_mirrored else ridge_profile)
    with pytest.warns(UserWarning, match="mirrored"):
        samples, _ = track_points(tracker, screen, flipped_transform)
    assert {sample.reason for sample in samples[6:]} == {Reason.MIRRORED}
    assert track_points(tracker, screen, matching_transform, 20)[0][-1].valid


@pytest.mark.filterwarnings("ignore:the profile was made on")
@pytest.mark.parametrize(
    "transform",
    [
        lambda image: image[60:420],
        lambda image: np.pad(image, ((0, 0), (107, 107), (0, 0)), "edge"),
        lambda image: image[60:420].repeat(2, 0).repeat(2, 1),
    ],
    ids=["cropped to 16:9", "widened to 16:9", "cropped and enlarged"],
)
def test_a_new_aspect_ratio_changes_neither_the_distance_nor_the_gaze(tracker, screen, ridge_profile, transform):
    tracker.reset(ridge_profile)
    expected, _ = track_points(tracker, screen, np.asarray)
    tracker.reset(ridge_profile)
    samples, errors_mm = track_points(tracker, screen, transform)
    assert samples[0].head_z_mm == pytest.approx(expected[0].head_z_mm, rel=0.04)
    assert [sample.reason for sample in samples] == [None] * len(POINTS)
    assert errors_mm.mean() < 20


def test_a_short_calibration_does_not_mistake_later_gaze_for_mirroring(tracker, screen, calibration_samples):
    circle_samples = calibration_samples[(calibration_samples.time_s > 39) & (calibration_samples.time_s < 50)]
    profile, _ = make_profile(circle_samples, screen, tracker.setup, Method.RIDGE)
    for point in POINTS[:4]:
        tracker.reset(profile)
        participant = make_participant(screen, point, BIAS_MM)
        assert all(tracker.process(participant.render_image(time_s), time_s).valid for time_s in np.arange(4) / 8)
