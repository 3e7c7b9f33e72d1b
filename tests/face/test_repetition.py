import numpy as np
import pytest

from foveate.capture.simulated import SimulatedParticipant
from foveate.capture.video import VideoFile
from foveate.face.landmarks import LandmarkTracker
from foveate.face.repetition import FREEZE_TIMEOUT_S, ChangeClassifier, ImageStatus, RepetitionDetector
from support.videos import write_video


@pytest.fixture(scope="module")
def images(screen):
    """A face that moves by about one pixel from each image to the next."""
    participant = SimulatedParticipant(screen)
    return [participant.render_image(index / 10)[100:380, 192 - index : 472 - index] for index in range(24)]


@pytest.fixture(scope="module")
def classify_images(images, tmp_path_factory):
    """Classifies `images[index]` for each index at 30 Hz, optionally after H.264 compression."""
    landmarks = LandmarkTracker().find_landmarks(images[0], 0)

    def classify_sequence(indices, is_compressed):
        sequence = [images[index] for index in indices]
        if is_compressed:
            path = tmp_path_factory.mktemp("repeated") / "a.mp4"
            write_video(path, sequence, 30, options={"preset": "veryfast", "crf": "23", "g": "45"})
            sequence = [frame.image_bgr for frame in VideoFile(path).read_frames()]
        detector = RepetitionDetector()
        return [detector.classify(image, index / 30, landmarks) for index, image in enumerate(sequence)]

    return classify_sequence


@pytest.mark.parametrize("repeat_counts", [(1,), (2,), (3,), (1, 2), (1, 1, 1, 2)])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_duplicates_are_repeated_and_other_frames_are_new(classify_images, repeat_counts, is_compressed):
    indices = np.arange(24).repeat(np.resize(repeat_counts, 24))
    is_new = np.array([status is ImageStatus.NEW for status in classify_images(indices, is_compressed)])
    is_expected_new = np.diff(indices, prepend=-1) > 0
    assert is_new[is_expected_new].all()
    first_checked_index = 20 if is_compressed else 0  # the period is detected after several cycles
    assert not (is_new & ~is_expected_new)[first_checked_index:].any()


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_constant_image_is_frozen_until_it_changes(classify_images, is_compressed):
    statuses = classify_images([*range(8), *[7] * 60, *range(16, 24)], is_compressed)
    assert set(statuses[:8] + statuses[68:]) == {ImageStatus.NEW}
    assert set(statuses[12 + round(30 * FREEZE_TIMEOUT_S) : 68]) == {ImageStatus.FROZEN}


@pytest.mark.parametrize(("rate_hz", "fixation_frame_count"), [(10, 2), (10, 3), (10, 5), (30, 5), (30, 6), (30, 10)])
def test_regular_saccades_are_not_a_pattern_of_duplicates(rate_hz, fixation_frame_count):
    classifier = ChangeClassifier()
    changes = np.resize([4, *[0.35] * (fixation_frame_count - 1)], 200)
    assert {classifier.classify(change, index / rate_hz) for index, change in enumerate(changes)} == {ImageStatus.NEW}


def test_an_ordinary_change_is_new_although_its_phase_had_duplicates():
    classifier = ChangeClassifier()
    changes = [0.6, 0.01] * 8 + [0.6] * 6
    statuses = [classifier.classify(change, index / 30) for index, change in enumerate(changes)]
    assert statuses[-7:] == [ImageStatus.REPEATED] + [ImageStatus.NEW] * 6
