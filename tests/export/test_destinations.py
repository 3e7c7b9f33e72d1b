import numpy as np
import pytest

from foveate.export import stimulus_files
from support.analysis import HALVES, write_areas

OUTPUT_NAMES = dict.fromkeys(
    ("csv", "tobii", "etdq", "events", "fixations", "areas", "trials", "bins", "timecourse", "quality"), "out.csv"
) | {"report": "out.html", "heatmap": "out.png", "scanpath": "out.svg", "replay": "out.mp4"}


def write_short_session(write_session, gaze):
    session = write_session(np.arange(len(gaze)) / 30, gaze, [{"time_s": 0, "kind": "stimulus", "name": "a"}], "")
    write_areas(session.path / "areas.json", HALVES)
    return session


@pytest.mark.parametrize(("export_format", "name"), OUTPUT_NAMES.items())
def test_only_an_earlier_export_is_replaced_without_force(
    export, run_cli, write_session, tmp_path, export_format, name
):
    session, path = write_short_session(write_session, [[0.5, 0.5]]), tmp_path / name
    foreign_text = "Recording timestamp [\u03bcs]\tSensor\tParticipant name\n"
    path.write_text(foreign_text, "utf-8")
    result = run_cli("export", session.path, "--format", export_format, "-o", path)
    assert (result.returncode, "--force" in result.stderr, path.read_text("utf-8")) == (1, True, foreign_text)
    export(session.path, export_format, "--force", name=name)
    assert not export(session.path, export_format, name=name).read_bytes().startswith(foreign_text.encode())


@pytest.mark.parametrize(("export_format", "name"), OUTPUT_NAMES.items())
def test_a_session_without_a_face_still_exports(export, write_session, export_format, name):
    session = write_short_session(write_session, [[np.nan] * 2] * 5)
    assert export(session.path, export_format, name=name).stat().st_size


@pytest.mark.parametrize("name", ["areas.json", "P1/gaze.csv"])
def test_a_studys_own_files_are_refused_even_with_force(run_cli, biased_study, name):
    content = (biased_study / name).read_bytes()
    assert run_cli("export", biased_study, "-o", biased_study / name, "--force").returncode == 1
    assert (biased_study / name).read_bytes() == content


@pytest.mark.parametrize("name", ["session.json", "gaze.csv"])
def test_a_damaged_session_is_named_and_the_earlier_export_is_kept(export, run_cli, biased_study, name):
    path = export(biased_study, "trials")
    content = path.read_bytes()
    (biased_study / "P3" / name).write_text("damaged\n")
    result = run_cli("export", biased_study, "--format", "trials", "-o", path)
    assert (result.returncode, "P3" in result.stderr, path.read_bytes()) == (1, True, content)


def test_a_failure_at_the_second_image_leaves_no_output(run_cli, biased_study, tmp_path, monkeypatch):
    monkeypatch.setattr(stimulus_files, "write_png", lambda *_: None)
    (biased_study / "P1" / "stimuli" / "red.png").write_text("damaged")
    result = run_cli("export", biased_study, "--format", "heatmap", "-o", tmp_path / "images")
    assert (result.returncode, "red.png" in result.stderr, (tmp_path / "images").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--format", "trials", "--step-ms", 20), "--step-ms applies only"),
        (("--format", "trials", "--stimulus", "red.png"), "apply only"),
        (("--participant", "P9"), 'no participant "P9"'),
        (("--format", "heatmap"), "has 2 stimuli"),
        (("--format", "heatmap", "--stimulus", "green.png"), 'no trial with stimulus "green.png"'),
        (("--format", "replay"), "must end in .mp4"),
    ],
)
def test_invalid_options_give_a_one_line_error(run_cli, biased_study, tmp_path, options, cause):
    result = run_cli("export", biased_study, "-o", tmp_path / "out.png", *options)
    assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (1, 1, True)
