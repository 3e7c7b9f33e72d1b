import numpy as np
import pytest

from foveate.events.reading import PupilLabels
from foveate.events.scoring import Scores, compute_label_errors_px, find_label_scale_error

SENSOR_PX = (640, 480)


def make_constant_labels(label_count):
    return PupilLabels(np.arange(label_count) / 100, np.full((label_count, 2), 100.0), np.zeros(label_count, bool))


def test_scores_use_the_published_scale():
    track = np.array([(0, 100, 116), (0.01, 132, 100), (0.02, np.nan, np.nan), (0.03, 196, 100)])
    errors_px = compute_label_errors_px(track, make_constant_labels(4), SENSOR_PX)
    assert Scores.from_errors(errors_px) == (4, 5.5, 0.25, 0.75, 0.75)


def test_labels_after_the_track_are_not_scored():
    track = np.array([(0, 100, 108), (0.01, 100, 108)])
    assert compute_label_errors_px(track, make_constant_labels(100), SENSOR_PX).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("position_px", "expected"), [((200, 200), 2), ((50, 50), 0.5), ((110, 110), None), ((400, 20), None)]
)
def test_labels_of_another_image_size_are_distinguished_from_tracking_errors(position_px, expected):
    track = np.array([(0, *position_px), (0.01, *position_px)])
    assert find_label_scale_error(track, make_constant_labels(2)) == expected
