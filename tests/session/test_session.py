import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from foveate import FoveateError, open_session
from foveate.session import schema
from foveate.session.reference.attached import load_comparison
from foveate.session.schema import Event, EventKind

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1 = FIXTURES / "session_v1"


@pytest.fixture
def session_copy(tmp_path):
    return Path(shutil.copytree(VERSION_1, tmp_path / "copy"))


def test_version_1_opens_completely():
    session = open_session(VERSION_1)
    assert (session.header.participant, session.header.screen_px, session.is_finished) == ("V1", (1920, 1080), True)
    assert {event.kind for event in session.events} == {"marker", "stimulus", "task", "blank", "drift_check", "end"}
    (trial,) = session.trials
    assert (trial.number, trial.stimulus, trial.screen_rect) == (1, "grey.png", (0.125, 0, 0.75, 1))
    assert trial.media_path.exists()
    assert session.gaze.shape == (249, len(schema.GAZE_SCHEMA))
    assert session.gaze.row(90, named=True)["target_x"] == 0.5
    assert load_comparison(session).offset_s == -5


@pytest.mark.parametrize("name", ["session_v1", "session_v1_calibrated"])
def test_a_new_gaze_column_is_null_and_every_stored_value_is_kept(name, monkeypatch):
    monkeypatch.setattr(schema, "GAZE_SCHEMA", schema.GAZE_SCHEMA | {"pupil_mm": float})
    path = FIXTURES / name
    session = open_session(path)
    stored_gaze = pl.read_csv(path / "gaze.csv", infer_schema_length=None)
    assert session.gaze["pupil_mm"].null_count() == len(stored_gaze)
    assert session.gaze.select(stored_gaze.columns).rows() == stored_gaze.rows()
    header = session.header.model_dump(mode="json", exclude={"format_version"})
    stored_header = json.loads((path / "session.json").read_text())
    assert {key: header.get(key, 1) for key in stored_header} == stored_header
    stored_events = [json.loads(line) for line in (path / "events.jsonl").read_text().splitlines()]
    assert [
        event.model_dump(mode="json", exclude_none=True, exclude={"role"}) for event in session.events
    ] == stored_events


def test_stored_keys_are_independent_of_field_names():
    event = Event(time_s=0, kind=EventKind.STIMULUS, screen_rect=(0, 0, 1, 1))
    assert json.loads(event.model_dump_json(exclude_none=True)).keys() == {"time_s", "kind", "name", "place"}


def test_a_session_truncated_at_any_byte_opens_with_only_complete_rows(session_copy):
    complete_session = open_session(VERSION_1)
    rng = np.random.default_rng(0)
    for _ in range(40):
        for name, min_size in (("gaze.csv", 400), ("events.jsonl", 0)):
            content = (VERSION_1 / name).read_bytes()
            (session_copy / name).write_bytes(content[: rng.integers(min_size, len(content))] + b"\0" * rng.integers(2))
        session = open_session(session_copy)
        assert session.gaze.equals(complete_session.gaze[: len(session.gaze)])
        assert not session.is_finished


def test_a_newer_version_and_a_wrong_directory_are_named(tmp_path):
    with pytest.raises(FoveateError, match="is not a session directory"):
        open_session(tmp_path)
    (tmp_path / "session.json").write_text('{"format_version": 99}')
    with pytest.raises(FoveateError, match="needs a newer Foveate"):
        open_session(tmp_path)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("249,9e6", "outside the range 0 to"),
        ("249,1", "out of order"),
        ("249,9,NaN", "not a number"),
        ("249,,0.5", "no time_s"),
        pytest.param("7" * 2_000_000, None, id="unterminated"),
    ],
)
def test_an_invalid_gaze_row_is_refused(session_copy, row, cause):
    with (session_copy / "gaze.csv").open("a") as file:
        file.write(row + "," * (20 - row.count(",")) + "\n" if cause else row)
    with pytest.raises(FoveateError, match=cause or "a line exceeds"):
        open_session(session_copy)
