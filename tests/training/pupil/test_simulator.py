import numpy as np
import pytest

from foveate.events.movements import MovementKind, detect_movements
from foveate.events.tracker import PupilTracker
from foveate.events.windows import Windowing
from foveate.training.eyes.distractors import simulate_distractor
from foveate.training.eyes.sensor import SENSOR_PX
from foveate.training.eyes.simulator import simulate_eye


@pytest.mark.parametrize(
    "simulate", [lambda *arguments: simulate_eye(*arguments).events, simulate_distractor], ids=["eye", "distractor"]
)
def test_events_are_seeded_sorted_and_on_the_sensor(simulate):
    events, repeated_events, other_events = (simulate(0.5, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(events.time_us, repeated_events.time_us)
    assert len(events) != len(other_events)
    assert events.time_us[0] == 0
    assert np.all(np.diff(events.time_us) >= 0)
    assert np.all((events.x >= 0) & (events.x < SENSOR_PX[0]) & (events.y >= 0) & (events.y < SENSOR_PX[1]))


def test_labels_are_at_100_hz():
    assert simulate_eye(1, np.random.default_rng(1)).pupil_px.shape == (100, 2)


def test_shipped_model_detects_the_blinks_and_the_iris_radius_of_unseen_eyes():
    tracker = PupilTracker()
    blink_count = 0
    for index in range(3):
        recording = simulate_eye(3, np.random.default_rng([0, 3, index]))
        samples = list(tracker.track([recording.events], SENSOR_PX, 0, Windowing()))
        radius_px = np.nanmedian([sample.iris_radius_px for sample in samples])
        assert radius_px == pytest.approx(recording.iris_radius_px, rel=0.15)
        for blink in (movement for movement in detect_movements(samples) if movement.kind == MovementKind.BLINK):
            assert recording.closed[round(100 * blink.start_s) : round(100 * blink.end_s) + 1].any()
            blink_count += 1
    assert blink_count


def test_sample_eye_replaces_only_its_own_output(run_cli, tmp_path):
    path = tmp_path / "eye.h5"
    for _ in range(2):
        assert run_cli("train", "sample-eye", "--seconds", 0.1, "-o", path).returncode == 0
    path.write_text("a user's file")
    assert "did not write it" in run_cli("train", "sample-eye", "--seconds", 0.1, "-o", path).stderr
    assert path.read_text() == "a user's file"


def test_sample_eye_does_not_overwrite_a_session(run_cli, write_session):
    table_path = write_session(np.arange(9) / 30, np.full((9, 2), 0.5)).path / "gaze.csv"
    content = table_path.read_bytes()
    assert "is part of a session" in run_cli("train", "sample-eye", "-o", table_path).stderr
    assert table_path.read_bytes() == content
