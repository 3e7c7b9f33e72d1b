"""The tracker on recordings of real people. These tests need FOVEATE_DATA; see docs/development.md."""

import json
from itertools import islice

import numpy as np
import pytest

from foveate import Tracker
from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.calibration.samples import Samples
from foveate.capture.video import VideoFile
from foveate.gaze.reason import Reason


class RealCase:
    def __init__(self, directory):
        self.directory = directory
        screen = json.loads((directory / "screen.json").read_text())
        self.tracker = Tracker((screen["width_mm"], screen["height_mm"]))

    def read_images(self, start=0, stop=None):
        return [frame.image_bgr for frame in islice(VideoFile(self.directory / "video.mp4").read_frames(), start, stop)]

    def read_targets(self, name):
        table = np.loadtxt(self.directory / name, delimiter=",", skiprows=1)
        return table[:, 0].astype(int).tolist(), table[:, 1:]


@pytest.fixture(scope="module", params=[("p9-laptop", 2.5), ("p11-laptop", 5.1)], ids=lambda param: param[0])
def calibrated_case(real_data, request):
    """A case of still images, with `profile`, test `images` and `targets`, and `max_error_cm`."""
    name, max_error_cm = request.param
    case = RealCase(real_data / "webcam" / name)
    images = case.read_images()
    indices, targets = case.read_targets("calibration.csv")
    observations = [case.tracker.extractor.observe(images[index], index) for index in indices]
    samples = Samples.from_observations(observations, targets)
    case.profile, _ = make_profile(samples, case.tracker.screen, case.tracker.setup, Method.RIDGE)
    indices, case.targets = case.read_targets("truth.csv")
    case.images = [images[index] for index in indices]
    case.max_error_cm = max_error_cm
    return case


def track_images(case, images):
    case.tracker.reset(case.profile)
    return [case.tracker.process(image, index) for index, image in enumerate(images)]


def test_calibrated_error_is_within_a_tenth_of_its_measured_value(calibrated_case):
    case = calibrated_case
    points = np.array([(sample.x, sample.y) for sample in track_images(case, case.images)])
    assert case.tracker.screen.distance_mm(points, case.targets).mean() / 10 < case.max_error_cm


@pytest.mark.filterwarnings("ignore:the frames are mirrored")
def test_a_profile_gives_no_gaze_on_mirrored_video(calibrated_case):
    samples = track_images(calibrated_case, [image[:, ::-1] for image in calibrated_case.images[:16]])
    assert {sample.reason for sample in samples[8:]} == {Reason.MIRRORED}


@pytest.mark.parametrize(("name", "closed_index"), [("p4-pursuit", 139), ("p4-pursuit", 201), ("p2-grid-b", 67)])
def test_real_closed_eyes_give_no_gaze_while_they_stay_closed(real_data, name, closed_index):
    case = RealCase(real_data / "webcam" / name)
    images = case.read_images(closed_index - 7, closed_index + 1)
    rng = np.random.default_rng(0)
    closed_eye_images = [np.maximum(images[-1], 3) - rng.integers(0, 4, (480, 640, 1), np.uint8) for _ in range(25)]
    reasons = [case.tracker.process(image, index / 20).reason for index, image in enumerate(images + closed_eye_images)]
    assert reasons[0] is None
    assert set(reasons[len(images) :]) - {Reason.REPEATED} == {Reason.EYES_CLOSED}
