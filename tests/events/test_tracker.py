from itertools import count, islice

import numpy as np
import pytest

from foveate.events import pipeline
from foveate.events.events import Events
from foveate.events.movements import MovementKind, detect_movements
from foveate.events.reading import find_labels, open_recording
from foveate.events.sample import PupilSample
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
from foveate.events.scoring import compute_label_errors_px
from foveate.events.tracker import PupilTracker
from foveate.events.windows import Windowing
from support.event_chunks import split_at_random

SENSOR_PX = (640, 480)
EYE_COLUMNS = [
    PupilSample._fields.index(name) for name in ("x", "y", "spread_px", "closed_probability", "iris_radius_px")
]


@pytest.fixture(scope="module")
def tracker():
    return PupilTracker()


@pytest.fixture(scope="module")
def track_chunks(tracker):
    return lambda chunks, sensor_px=SENSOR_PX, **mode: np.array(
        list(tracker.track(chunks, sensor_px, 0, Windowing(**mode)))
    )


@pytest.fixture(scope="module")
def sample_rows(sample_events, track_chunks):
    """The sample recording's rows, by the value of `causal`."""
    return {causal: track_chunks([sample_events], causal=causal) for causal in (False, True)}


@pytest.fixture(scope="module")
def sample_labels():
    return find_labels(open_recording(SAMPLE_RECORDING_PATH))


def shift_time(events, offset_us):
    return Events(events.time_us + offset_us, events.x, events.y, events.brighter)


@pytest.mark.parametrize("causal", [False, True])
def test_sample_is_tracked_identically_for_any_chunking(
    sample_events, sample_rows, sample_labels, track_chunks, causal
):
    rows = track_chunks(split_at_random(sample_events, 1), causal=causal)
    assert np.array_equal(rows, sample_rows[causal], equal_nan=True)
    assert compute_label_errors_px(rows, sample_labels, SENSOR_PX).mean() < 2


def test_two_passes_are_more_accurate_than_one(sample_rows, sample_labels):
    two_pass_error_px, causal_error_px = (
        compute_label_errors_px(rows, sample_labels, SENSOR_PX).mean() for rows in sample_rows.values()
    )
    assert two_pass_error_px < 0.9 * causal_error_px


def test_causal_rows_use_no_later_event(sample_events, sample_rows, track_chunks):
    rows = track_chunks([sample_events.slice_time(0, 2_000_001)], causal=True)
    assert len(rows) >= 200
    assert np.array_equal(rows, sample_rows[True][: len(rows)], equal_nan=True)


def test_two_pass_mode_yields_blocks_from_an_endless_stream(sample_events, sample_rows, tracker, monkeypatch):
    monkeypatch.setattr(pipeline, "BLOCK_STEP_COUNT", 100)
    chunks = (shift_time(sample_events, 8_000_000 * repetition_index) for repetition_index in count())
    rows = np.array(list(islice(tracker.track(chunks, SENSOR_PX, 0, Windowing()), 200)))
    assert np.array_equal(rows[:, 0], sample_rows[False][:200, 0])
    assert np.abs(rows[:, 1:3] - sample_rows[False][:200, 1:3]).mean() < 1


def test_shifted_eye_gives_a_shifted_pupil(sample_events, track_chunks):
    events = sample_events.slice_time(0, 2e6)
    events = events[(events.x < 560) & (events.y < 432)]
    shifted_rows = track_chunks([Events.from_arrays(events.time_us, events.x + 80, events.y + 48, events.brighter)])
    assert np.median(np.abs(shifted_rows[:, 1:3] - track_chunks([events])[:, 1:3] - (80, 48))) < 1


def test_mirrored_eye_is_tracked(sample_events, sample_labels, track_chunks):
    events = sample_events.slice_time(0, 2e6)
    rows = track_chunks([Events(events.time_us, 639 - events.x, events.y, events.brighter)])
    assert compute_label_errors_px(rows[:, :3] * (1, -1, 1) + (0, 639, 0), sample_labels, SENSOR_PX).mean() < 2


@pytest.mark.parametrize("causal", [False, True])
def test_last_estimate_is_repeated_until_the_timeout(sample_events, track_chunks, causal):
    events = sample_events.slice_time(0, 1e6)
    rows = track_chunks([events, shift_time(events, 6_000_000)], causal=causal)
    assert np.all(rows[110:300, 1:3] == rows[110, 1:3])
    assert np.isnan(rows[410:590, EYE_COLUMNS]).all()
    assert np.isfinite(rows[660:]).all()


def test_trace_reports_the_window_that_each_sample_used(tracker, sample_rows):
    traces = list(tracker.trace_recording(open_recording(SAMPLE_RECORDING_PATH), Windowing(causal=True)))
    assert np.array_equal([trace.sample for trace in traces], sample_rows[True], equal_nan=True)
    for sample, window, cloud, groups in traces:
        assert sample.window_start_s < window.events.time_us[0] / 1e6
        assert window.events.time_us[-1] / 1e6 <= sample.window_end_s <= sample.time_s
        assert groups[0].max() < cloud.point_count
    reused_fraction = np.mean([trace.window.index != index for index, trace in enumerate(traces)])
    assert 0.1 < reused_fraction < 0.9


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("event_count", [2, 300, 15_000, 21_000, 90_000, 900_000])
def test_uniform_noise_gives_no_pupil(track_chunks, event_count, causal):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, (346, 260), (event_count, 2)).T
    noise = Events.from_arrays(np.linspace(0, 3e6, event_count), x, y, rng.integers(2, size=event_count))
    rows = track_chunks([noise], (346, 260), causal=causal)
    assert len(rows) == 301
    assert np.isnan(rows[:, EYE_COLUMNS]).all()


def test_single_hot_pixel_gives_empty_rows_for_the_entire_recording(track_chunks):
    rows = track_chunks([Events.from_arrays(np.linspace(0, 3e6, 9000), *np.full((3, 9000), 7))])
    assert len(rows) == 301
    assert np.isnan(rows[:, EYE_COLUMNS]).all()


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("scene", ["bar", "flicker", "noise gradient"])
def test_scene_without_an_eye_gives_no_pupil(track_chunks, scene, causal):
    rng = np.random.default_rng(0)
    phase = np.linspace(0, 1, 60_000)
    u, v, polarity = rng.random((3, len(phase)))
    x, y, polarity = {
        "bar": (100 + 400 * phase + 40 * (polarity > 0.5) + 3 * u, 50 + 380 * v, polarity > 0.5),
        "flicker": (200 + 200 * u, 150 + 120 * v, np.sin(2 * np.pi * 50 * phase)),
        "noise gradient": (639 * u**3, 479 * v, polarity > 0.5),
    }[scene]
    rows = track_chunks([Events.from_arrays(6e5 * phase, x, y, polarity)], causal=causal)
    assert np.isnan(rows[:, EYE_COLUMNS]).all()


@pytest.mark.parametrize("name", ["evt3.raw", "evt2.raw", "ncars.dat", "sample.aedat4"])
def test_real_scene_without_an_eye_gives_no_pupil(tracker, real_data, name):
    samples = tracker.track_recording(open_recording(real_data / "events" / "formats" / name), Windowing())
    assert np.isnan([sample.x for sample in samples]).all()


def test_real_blink_is_detected(tracker, real_data):
    recording = open_recording(real_data / "events" / "3et" / "12_2" / "12_2.h5")
    movements = detect_movements(tracker.track_recording(recording, Windowing()))
    (blink,) = (movement for movement in movements if movement.kind == MovementKind.BLINK)
    assert blink.start_s < 4.65 < blink.end_s
