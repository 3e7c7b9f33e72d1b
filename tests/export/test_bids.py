import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foveate.export import bids
from support.analysis import read_rows

TIME_S = np.arange(9) / 30
CENTER = np.full((9, 2), 0.5)


def read_sidecars(directory):
    return [json.loads(next(directory.rglob(pattern)).read_text()) for pattern in ("*physio.json", "*events.json")]


def test_the_official_validator_passes_a_complete_study(
    export, recorded_session, biased_study, write_session, tmp_path
):
    write_session(TIME_S, CENTER, participant="P1", name="study/P1 again", screen_px_assumed=False)
    write_session(TIME_S, CENTER, participant="guess", name="study/guess", screen_assumed=True, screen_px_assumed=True)
    write_session(TIME_S, CENTER * np.nan, participant="", name="study/no face")
    export(recorded_session.path, "bids")
    root = export(biased_study, "bids")
    validator = [Path(sys.executable).with_name("bids-validator-deno"), root, "--json"]
    environment = os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path / "deno")}
    report = json.loads(subprocess.run(validator, capture_output=True, env=environment, timeout=200).stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert len(report["summary"]["subjects"]) == 7
    events = read_rows(root / "sub-P1/beh/sub-P1_task-gaze_run-1_events.tsv", "\t")
    assert [(row["trial"], row["condition"], row["response_time"]) for row in events[:2]] == [
        ("1", "biased", "n/a"),
        ("1", "biased", "0.75"),
    ]


def test_physio_is_evenly_sampled_gaze_in_pixels(export, write_session):
    gaze = np.column_stack([np.where(np.arange(9) == 4, np.nan, 0.25), np.full(9, 0.5)])
    root = export(write_session(TIME_S, gaze, screen_px_assumed=False).path, "bids")
    table = pd.read_csv(root / "sub-P01/beh/sub-P01_task-gaze_recording-eye1_physio.tsv.gz", sep="\t", header=None)
    physio, events = read_sidecars(root)
    assert np.diff(table[0]) == pytest.approx(1000 / physio["SamplingFrequency"])
    assert table[1].isna().any()
    assert (table[1].median(), table[2].median()) == (480, 540)
    assert physio["x_coordinate"]["Units"] == physio["y_coordinate"]["Units"] == "pixel"
    assert (physio["SampleCoordinateSystem"], physio["RecordingComplete"]) == ("gaze-on-screen", True)
    assert events["StimulusPresentation"]["ScreenSize"] == [0.48, 0.27]


def test_assumed_values_are_not_stated_and_a_truncated_recording_is_marked(export, write_session):
    session = write_session(TIME_S, CENTER, screen_assumed=True, screen_px_assumed=True)
    (session.path / "events.jsonl").write_text("")
    root = export(session.path, "bids")
    physio, events = read_sidecars(root)
    assert events["StimulusPresentation"]["ScreenSize"] == events["StimulusPresentation"]["ScreenResolution"] == "n/a"
    assert [physio[key] for key in ("Simulated", "Calibrated", "RecordingComplete")] == [True, False, False]
    assert pd.read_csv(next(root.rglob("*.gz")), sep="\t", header=None)[1].median() == 0.5


def test_a_session_without_a_face_states_no_distance(export, write_session):
    _, events = read_sidecars(export(write_session(TIME_S, CENTER * np.nan).path, "bids"))
    assert events["StimulusPresentation"]["ScreenDistance"] == "n/a"


def test_plain_text_is_unchanged_and_a_formula_is_escaped(export, write_session):
    names = [("stimulus", "+"), ("marker", "-1e3"), ("marker", "=1+1")]
    events = [{"time_s": index / 10, "kind": kind, "name": name} for index, (kind, name) in enumerate(names)]
    rows = read_rows(next(export(write_session(TIME_S, CENTER, events).path, "bids").rglob("*events.tsv")), "\t")
    assert [row["name"] for row in rows] == ["+", "-1e3", "'=1+1"]


@pytest.mark.parametrize(("codes", "expected_count"), [(("P01", "p01"), 1), (("P-1", "p-1"), 1), (("P-1", "P_1"), 2)])
def test_codes_that_differ_only_in_case_are_one_subject(export, write_session, codes, expected_count):
    for index, code in enumerate(codes):
        root = export(write_session(TIME_S, CENTER, (), code, str(index)).path, "bids", "--task", f"task {index}")
    assert (len(list(root.glob("sub-*"))), len(list(root.rglob("*.gz")))) == (expected_count, 2)


def test_another_sessions_data_is_not_replaced(export, run_cli, write_session):
    first_session, second_session = (write_session(TIME_S, np.full((9, 2), x), name=str(x)) for x in (0.2, 0.8))
    export(first_session.path, "bids")
    root = export(first_session.path, "bids")
    result = run_cli("export", second_session.path, "--format", "bids", "-o", root)
    assert result.returncode == 1
    assert "already holds other data for sub-P01" in result.stderr
    export(second_session.path, "bids", "--task", "second task")
    assert len(list(root.glob("sub-P01/beh/sub-P01_*.gz"))) == 2


def test_of_two_concurrent_exports_of_one_subject_one_is_refused(export, run_cli, write_session, tmp_path, monkeypatch):
    first_session, second_session = (write_session(TIME_S, np.full((9, 2), x), name=str(x)) for x in (0.2, 0.8))
    write_chunks = bids._write_chunks

    def export_the_other_session(path, chunks):
        monkeypatch.undo()
        export(second_session.path, "bids")
        write_chunks(path, chunks)

    monkeypatch.setattr(bids, "_write_chunks", export_the_other_session)
    assert run_cli("export", first_session.path, "--format", "bids", "-o", tmp_path / "out").returncode == 1
    (physio,) = (tmp_path / "out").rglob("*.gz")
    assert pd.read_csv(physio, sep="\t", header=None)[1].median() in (0.8, 0.8 * 1920)


def test_a_full_disk_leaves_no_file(run_cli, biased_study, tmp_path, monkeypatch):
    write_chunks = bids._write_chunks

    def fail_for_the_last_subject(path, chunks):
        if "sub-P4" in path.parts:
            raise OSError(28, "No space left on device")
        write_chunks(path, chunks)

    monkeypatch.setattr(bids, "_write_chunks", fail_for_the_last_subject)
    result = run_cli("export", biased_study, "--format", "bids", "-o", tmp_path / "out")
    assert "No space left" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("name", "cause"), [("x" * 300, "cannot be written"), (".", "neither an empty directory")])
def test_an_unusable_directory_is_named(run_cli, write_session, tmp_path, name, cause):
    result = run_cli("export", write_session(TIME_S, CENTER).path, "--format", "bids", "-o", tmp_path / name)
    assert (result.returncode, cause in result.stderr) == (1, True)
