import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.events.events import Events
from foveate.events.reading import EventRecording, aerdat, find_labels, open_recording, summarize_recording


def test_round_trip_across_an_overflow_of_the_clock(event_file, list_rows):
    path, events = event_file
    recording = open_recording(path)
    chunks = list(recording.chunks())
    assert list_rows(chunks) == list_rows(events)
    assert all(0 < len(chunk) <= 50 for chunk in chunks)
    assert recording.first_us == events.time_us[0]
    assert recording.sensor_px == ((640, 480) if path.name == "3et.h5" else (346, 260))
    assert not any("truncated" in note or "order" in note for note in recording.notes)


def test_seeking_yields_later_events_with_and_without_checkpoints(event_file, list_rows):
    path, events = event_file
    indexed_recording = open_recording(path)
    summarize_recording(indexed_recording)
    for from_us in [0, *events.time_us[24::25].tolist(), int(events.time_us[-1]) + 1]:
        expected = list_rows(events[events.time_us >= from_us])
        assert list_rows(indexed_recording.chunks(from_us)) == expected
        assert list_rows(open_recording(path).chunks(from_us)) == expected


def test_a_seek_resumes_from_a_checkpoint(small_blocks, make_events, write_events):
    events = make_events()
    path = write_events("eye.aerdat", events)
    source = aerdat.open_source(path)
    decoded_blocks = []

    def read_and_log_blocks(checkpoint):
        for block in source.read_blocks(checkpoint):
            decoded_blocks.append(block)
            yield block

    recording = EventRecording(path, replace(source, read_blocks=read_and_log_blocks))
    summarize_recording(recording)
    decoded_blocks.clear()
    list(recording.chunks(int(events.time_us[-10])))
    assert len(decoded_blocks) == 1


def test_passes_run_concurrently(event_file, list_rows):
    path, events = event_file
    recording = open_recording(path)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: list_rows(recording.chunks()), range(3))) == [list_rows(events)] * 3


def test_a_truncated_file_yields_a_prefix_or_an_error(event_file, list_rows):
    path, events = event_file
    content = path.read_bytes()
    for size in np.random.default_rng(1).integers(0, len(content), 15):
        path.write_bytes(content[:size])
        try:
            actual = list_rows(open_recording(path).chunks())
        except FoveateError as error:
            assert path.name in str(error)
            assert size < len(content) / 2 or path.name == "own.h5"  # which has a single chunk
        else:
            assert actual == list_rows(events[: len(actual)])


def test_a_truncated_file_has_a_note(event_file, list_rows):
    path, events = event_file
    if path.name == "own.h5":
        pytest.skip("a single chunk has no readable prefix")
    path.write_bytes(path.read_bytes()[:-3])
    recording = open_recording(path)
    actual = list_rows(recording.chunks())
    assert 570 <= len(actual) < 600
    assert actual == list_rows(events[: len(actual)])
    assert sum("truncated" in note for note in recording.notes) == 1


def test_corruption_raises_only_foveate_errors(event_file):
    path, _ = event_file
    content, rng = np.fromfile(path, np.uint8), np.random.default_rng(2)
    # The HDF5 library itself can crash on corrupted metadata, which comes first.
    start_offset = len(content) * 3 // 4 if path.suffix == ".h5" else 0
    for byte_range in (100, 400, len(content) - start_offset) * 5:
        corrupted_content = content.copy()
        corrupted_content[start_offset + rng.integers(0, byte_range, 3)] = rng.integers(0, 256, 3)
        corrupted_content.tofile(path)
        try:
            summarize_recording(open_recording(path))
        except FoveateError as error:
            assert str(error).startswith(str(path))


def test_locally_unordered_events_are_sorted(small_blocks, make_events, write_events, list_rows):
    events = make_events()
    shuffled_events = events[np.argsort(np.arange(600) + np.random.default_rng(0).uniform(0, 40, 600))]
    expected = shuffled_events[np.argsort(shuffled_events.time_us, kind="stable")]
    recording = open_recording(write_events("eye.aerdat", shuffled_events))
    assert list_rows(recording.chunks()) == list_rows(expected)
    assert recording.notes == ["has events out of order; they were sorted by time"]
    for from_us in events.time_us[::37].tolist():
        assert list_rows(recording.chunks(from_us)) == list_rows(expected[expected.time_us >= from_us])


def test_a_restarted_clock_is_refused(small_blocks, make_events, write_events):
    recording = open_recording(write_events("eye.aerdat", Events.concatenate([make_events(), make_events()])))
    with pytest.raises(FoveateError, match="is not in order of time"):
        summarize_recording(recording)


def test_the_sensor_override_takes_precedence_and_must_contain_the_events(make_events, write_events):
    path = write_events("cd.dat", make_events())
    assert open_recording(path, (400, 300)).sensor_px == (400, 300)
    with pytest.raises(FoveateError, match=r"outside a sensor of 240x180.*--sensor"):
        open_recording(path, (240, 180))


def test_an_inferred_sensor_is_noted_and_later_events_must_fit(small_blocks, make_events, write_events):
    events = make_events()
    events.x[:500] //= 4
    events.y[:500] //= 4
    recording = open_recording(write_events("txyp.txt", events))
    assert any("128x128 is assumed" in note for note in recording.notes)
    with pytest.raises(FoveateError, match="outside a sensor of 128x128"):
        summarize_recording(recording)


def test_evt2_events_that_look_like_a_header_or_have_no_time(tmp_path, list_rows):
    path = tmp_path / "a.raw"
    path.write_bytes(b"% evt 2.0\n" + np.array([0x2025, 0x8000_000A, 0x1040_2025], "<u4").tobytes())
    assert list_rows(open_recording(path).chunks()) == [(641, 4, 37, 1)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.h5", b"", "is empty"),
        ("a.h5", b"not hdf5", "cannot be read as HDF5"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", "not in a known event format"),
        ("a.txt", b"Dear reader,\nhello.\n", "not in a known event format"),
        ("a.aedat", b"#!AER-DAT2.0\r\n", "not version 4"),
        ("a.aerdat", b"some text under the wrong name", "not integer pixels"),
        ("a.raw", b"% evt 2.1\n\0\0\0\0", "EVT2.1"),
        ("a.raw", b"% Date 2020\n\1\0\0\0", "does not declare whether"),
        ("a.raw", b"% evt 2.0\n", "has no events"),
        ("a.dat", b"% Version 1\n\0\x08", "older than version 2"),
    ],
)
def test_files_that_cannot_be_read(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FoveateError, match=f"{name}: .*{cause}"):
        open_recording(tmp_path / name)


def test_a_missing_file_and_a_directory(tmp_path):
    with pytest.raises(FoveateError, match="cannot be read"):
        open_recording(tmp_path / "missing.h5")
    with pytest.raises(FoveateError, match="is a directory"):
        open_recording(tmp_path)


@pytest.mark.skipif("FOVEATE_DATA" not in os.environ, reason="FOVEATE_DATA is not set")
@pytest.mark.parametrize(
    ("name", "totals", "sensor_px", "label_count"),
    [
        ("formats/sample.aedat4", (111954, 1605537493718345, 1605537494308262), (320, 240), 0),
        ("formats/evt2.raw", (521252, 913716224, 913812095), (640, 480), 0),
        ("formats/evt3.raw", (219596, 11718656, 11727457), (1280, 720), 0),
        ("formats/ncars.dat", (2009, 0, 99952), (128, 128), 0),
        ("formats/eye.aerdat", (416087, 314281024, 319707177), (346, 260), 0),
        ("3et/12_2/12_2.h5", (441452, 0, 5199760), (640, 480), 519),
    ],
)
def test_real_recordings(name, totals, sensor_px, label_count):
    recording = open_recording(Path(os.environ["FOVEATE_DATA"], "events", name))
    summary, labels = summarize_recording(recording), find_labels(recording)
    assert (summary.event_count, summary.first_us, summary.last_us) == totals
    assert recording.sensor_px == sensor_px
    assert (len(labels.time_s) if labels else 0) == label_count
