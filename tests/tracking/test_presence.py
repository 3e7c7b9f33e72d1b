from dataclasses import replace

import numpy as np
import pytest

from foveate.gaze.features import Observation
from foveate.gaze.reason import Reason
from foveate.tracking.presence import PresenceDetector

RATE_HZ = 10


@pytest.fixture
def count_visitors(tracker, validation_samples):
    """Replays (face, duration) pairs, and returns `visitor_count` and `is_present` at the end of each."""
    first_features = validation_samples.features
    rng = np.random.default_rng(0)
    faces = {
        "first": first_features,
        "second": replace(
            first_features,
            face_shape=first_features.face_shape * (1.06, 0.92, 1)
            + rng.normal(0, 0.01, first_features.face_shape.shape[1:]),
            maps=first_features.maps[..., ::-1, :],
        ),
        "distant": replace(first_features, position_mm=3 * first_features.position_mm),
    }

    def run_script(script):
        detector = PresenceDetector()
        results = []
        index = 0
        for face, duration_s in script:
            for _ in range(round(duration_s * RATE_HZ)):
                index += 1
                features = faces[face][index] if face else None
                observation = Observation(index / RATE_HZ, (640, 480), features, None if face else Reason.NO_FACE)
                detector.update(tracker.interpret(observation), observation)
            results.append((detector.visitor_count, detector.is_present))
        return results

    return run_script


def test_arrival_needs_sustained_presence_and_departure_needs_a_long_absence(count_visitors):
    script = [("distant", 2), ("first", 0.5), (None, 0.2), ("first", 2), (None, 1), ("first", 2), (None, 2.2)]
    assert count_visitors(script) == [(0, False)] * 3 + [(1, True)] * 3 + [(1, False)]


@pytest.mark.parametrize("gap_s", [0, 0.3, 1.5])
def test_a_change_of_person_is_detected_however_short_the_absence(count_visitors, gap_s):
    script = [("first", 3), (None, gap_s), ("second", 1), ("second", 2)]
    assert count_visitors(script) == [(1, True)] * 2 + [(2, True)] * 2
