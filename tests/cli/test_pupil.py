import csv
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from foveate.events.events import Events
from foveate.events.movements import detect_movements
from foveate.events.reading import write_recording
from foveate.events.sample import PupilSample
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
from support.event_files import write_short_recording


def parse_mean_error(result):
    return float(re.search(r"mean error ([\d.]+) px, p3 .*p5 .*p10", result.stdout)[1])


def read_rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def read_all_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def eye_path(tmp_path, monkeypatch):
    """eye.h5 and its labels in the working directory."""
    monkeypatch.chdir(tmp_path)
    return write_short_recording(Path("eye.h5"))


def test_samples_movements_and_scores(run_cli, tmp_path):
    result = run_cli("pupil", SAMPLE_RECORDING_PATH, "-o", tmp_path / "out.csv")
    rows = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    assert rows.dtype.names[:3] == ("time_s", "x", "y")
    assert rows["time_s"] == pytest.approx(np.arange(800) / 100)
    assert parse_mean_error(result) < 2
    expected = list(detect_movements(PupilSample(*row) for row in rows.tolist()))
    movements = [(row["kind"], float(row["start_s"])) for row in read_rows(tmp_path / "out_movements.csv")]
    assert movements == [movement[:2] for movement in expected] != []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.h5", "-o", "out.csv"], "absent.h5"),
        (["eye.h5", "-o", "eye.h5", "--force"], "would destroy"),
        (["eye.h5", "-o", "eye_label.txt", "--force"], "would destroy"),
        (["bad.h5", "-o", "bad_label.txt"], "would destroy"),
        (["eye.h5", "-o", "stray.csv"], "this command did not write it"),
        (["eye.h5", "-o", "notes.csv"], "notes_movements.csv: exists"),
        (["eye.h5", "bad.h5", "-o", "."], "summary.csv: exists"),
        (["eye.h5", "bad.h5", "-o", "out", "--labels", "eye_label.txt"], "--labels takes one"),
        (["empty", "-o", "out"], "contains no event recordings"),
        (["stray.csv", "-o", "out.csv"], "no event between 0 and 1605537493718345 us"),
        (["eye.h5", "-o", "x" * 300], "cannot be written"),
        (["eye.h5", "-o", "out.csv", "--sensor", "100x100"], "100x100"),
        (["eye.h5", "-o", "out.csv", "--model", "eye.h5"], "not an ONNX model"),
    ],
)
def test_invalid_input_prints_a_one_line_error_and_changes_no_file(run_cli, tmp_path, eye_path, arguments, cause):
    shutil.copy(eye_path, "bad.h5")
    Path("empty").mkdir()
    Path("bad_label.txt").write_text("(1, 2, 0)\n(oops\n")
    Path("stray.csv").write_text("t,x,y,p\n0,1,1,1\n1605537493718345,2,2,0\n")
    Path("notes_movements.csv").write_text("my notes\n")
    Path("summary.csv").write_text("my summary\n")
    expected_files = read_all_files(tmp_path)
    result = run_cli("pupil", *arguments)
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
    assert read_all_files(tmp_path) == expected_files


def test_force_is_required_only_to_overwrite_a_file_that_is_not_previous_output(run_cli, eye_path):
    Path("out.csv").write_text("my notes\n")
    assert run_cli("pupil", eye_path, "-o", "out.csv", "--force").returncode == 0
    assert run_cli("pupil", eye_path, "-o", "out.csv").returncode == 0
    assert len(read_rows("out.csv")) == 100


def test_a_directory_is_tracked_recursively_and_a_failure_does_not_abort_the_batch(run_cli, eye_path):
    Path("subject").mkdir()
    shutil.copy(eye_path, "subject/eye.h5")
    Path("subject/eye.raw").write_bytes(b"% evt 2.0\n")
    Path("README.txt").write_text("Recorded in the laboratory.\n")
    single_file_reports = json.loads(run_cli("pupil", eye_path, "-o", "single.csv", "--json").stdout)
    result = run_cli("pupil", ".", "-o", "out", "--jobs", 1, "--json")
    assert result.returncode == 1
    assert "1 of 3 recordings" in result.stderr
    labelled_report, unlabelled_report, failed_report = json.loads(result.stdout)
    assert [labelled_report | {"output": "single.csv"}] == single_file_reports
    assert (labelled_report["labels"], unlabelled_report["labels"], unlabelled_report["duration_s"]) == (100, None, 1)
    assert (
        len(labelled_report["movements"])
        == labelled_report["saccades"] + labelled_report["blinks"]
        == len(read_rows("out/eye_movements.csv"))
    )
    assert "has no events" in failed_report["error"]
    assert (
        Path("out/eye.csv").read_bytes()
        == Path("out/subject/eye.h5.csv").read_bytes()
        == Path("single.csv").read_bytes()
    )
    summary = read_rows("out/summary.csv")
    assert [Path(row["file"]).as_posix() for row in summary] == ["eye.h5", "subject/eye.h5", "subject/eye.raw"]
    assert float(summary[0]["mean_error_px"]) == labelled_report["mean_error_px"]


def test_worker_processes_give_the_same_results_and_errors(run_cli, eye_path):
    def run_batch(worker_count):
        result = run_cli("pupil", "absent.h5", eye_path, "-o", "out", "--jobs", worker_count, "--json")
        return result.returncode, result.stdout, read_all_files(Path("out"))

    expected = run_batch(1)
    assert (expected[0], len(expected[2])) == (1, 3)
    shutil.rmtree("out")
    assert run_batch(2) == expected


def test_a_second_run_on_a_directory_ignores_its_own_outputs(run_cli, eye_path):
    first_result, second_result = (run_cli("pupil", ".", "-o", "out") for _ in range(2))
    assert (second_result.returncode, second_result.stdout) == (0, first_result.stdout)
    heading, row = second_result.stdout.splitlines()
    assert heading.split()[:3] == ["File", "Seconds", "Tracked"]
    assert row.split()[:2] == ["eye.h5", "1.00"]


@pytest.mark.skipif(os.name == "nt" or os.uname().sysname == "Darwin", reason="file names must be Unicode")
def test_a_file_name_that_is_not_utf8_is_summarized(run_cli, eye_path):
    eye_path.rename(os.fsdecode(b"caf\xe9.h5"))
    assert run_cli("pupil", ".", "-o", "out").returncode == 0
    assert read_rows("out/summary.csv")[0]["file"] == "caf?.h5"


def test_a_recording_without_an_eye_prints_a_warning(run_cli, tmp_path):
    x, y = np.random.default_rng(0).integers(0, 260, (2, 100))
    write_recording(tmp_path / "noise.h5", Events.from_arrays(5000 * np.arange(100), x, y, x % 2), (346, 260))
    result = run_cli("pupil", tmp_path / "noise.h5", "-o", tmp_path / "out.csv")
    assert (result.returncode, result.stderr) == (0, f"foveate: {tmp_path / 'noise.h5'}: no eye was detected\n")
    assert {row["x"] for row in read_rows(tmp_path / "out.csv")} == {""}


@pytest.mark.parametrize("name", ["12_2", "7_3"])
def test_error_on_real_recordings(run_cli, real_data, tmp_path, name):
    path = real_data / "events" / "3et" / name / f"{name}.h5"
    assert parse_mean_error(run_cli("pupil", path, "-o", tmp_path / "out.csv")) <= 3.5


def test_previous_output_is_not_parsed_as_labels(run_cli, eye_path):
    Path("eye_label.txt").unlink()
    run_cli("pupil", eye_path, "-o", "eye_labels.csv")
    result = run_cli("pupil", eye_path, "-o", "out.csv")
    assert (result.returncode, result.stdout) == (0, "")
    assert "not labels" in result.stderr
