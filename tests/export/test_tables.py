import re

import ETDQualitizer
import numpy as np
import pandas as pd
import pymovements as pm
import pytest

from foveate.analysis.targets import measure_targets
from foveate.export import gaze_tables
from foveate.session.reference.tobii import read_tobii
from support.analysis import HALVES, LEFT_POINT, RIGHT_POINT, analyze, read_rows, write_areas

TRIAL_LEVEL_FORMATS = ["csv", "tobii", "etdq", "events", "fixations", "areas", "trials", "bins"]
TABLE_FORMATS = [*TRIAL_LEVEL_FORMATS, "timecourse", "quality"]


def read_export(path, export_format):
    return read_rows(path, "\t" if export_format in ("tobii", "etdq") else ",")


def make_validation(error_cm):
    errors = {"accuracy_deg": error_cm, "accuracy_cm": error_cm, "worst_deg": error_cm}
    return errors | {"precision_deg": 0.5, "precision_cm": 0.5, "data_loss": 0}


def test_the_trial_table_has_a_row_per_participant_trial_and_area_and_recovers_the_bias(export, biased_study):
    table = pd.read_csv(export(biased_study, "trials"))
    assert list(table.columns[:6]) == ["participant", "trial", "stimulus", "area", "dwell_s", "tracked_share"]
    assert len(table) == len(table.drop_duplicates(["participant", "trial", "area"])) == 4 * 4 * 2
    assert table.groupby("participant")["tracked_share"].mean().tolist() == [1, 1, 1, 0.25]
    assert table.groupby("participant")["excluded"].mean().tolist() == [0, 0, 0, 1]
    dwell_s = table[table["excluded"] == 0].groupby(["condition", "area"])["dwell_s"].mean()
    assert dwell_s.tolist() == pytest.approx([1.5, 0.5, 1, 1], abs=0.051)
    assert table[["response", "reaction_time_s", "age", "size"]].drop_duplicates().values.tolist() == [
        ["f", 0.75, 30, "big"]
    ]


def test_without_areas_the_trial_table_has_a_row_per_trial(export, biased_study):
    (biased_study / "areas.json").unlink()
    rows = read_rows(export(biased_study, "trials", "--participant", "p2"))
    assert [(row["participant"], row["trial"], row["dwell_s"]) for row in rows] == [("P2", n, "") for n in "1234"]


@pytest.mark.parametrize("export_format", TRIAL_LEVEL_FORMATS)
def test_every_table_of_a_study_has_participant_trial_and_condition(export, biased_study, export_format):
    rows = read_export(export(biased_study, export_format), export_format)
    labels = {(row["participant"], row["trial"], row["condition"], row["age"]) for row in rows if row["trial"]}
    expected = {(f"P{p}", str(t), ("neutral", "biased")[t % 2], "30") for p in range(1, 5) for t in range(1, 5)}
    assert labels == expected


def test_time_bins_and_the_time_course_agree(export, biased_study):
    bins = pd.read_csv(export(biased_study, "bins", "--bin-ms", 500)).query("excluded == 0")
    time_course = pd.read_csv(export(biased_study, "timecourse", "--bin-ms", 500)).set_index(
        ["condition", "area", "time_s"]
    )
    assert len(time_course) == 2 * 2 * 4
    assert time_course["share"].tolist() == pytest.approx(
        bins.groupby(time_course.index.names)["share"].mean().tolist(), abs=1e-4
    )
    assert time_course.loc["biased", "left"]["share"].tolist() == pytest.approx([1, 1, 2.6 / 3, 0.4 / 3], abs=1e-4)
    assert (time_course["ci_low"] <= time_course["share"]).all()
    assert (time_course["share"] <= time_course["ci_high"]).all()


def test_the_quality_table_applies_the_thresholds(export, write_session, tmp_path):
    for code, error_cm, is_assumed in (("a", 2, False), ("b", 6, False), ("c", 6, True)):
        header = {"validation": make_validation(error_cm), "screen_assumed": is_assumed}
        write_session(np.arange(9) / 30, np.full((9, 2), 0.5), (), code, f"study/{code}", **header)
    for options, expected in (((), ["", "accuracy", ""]), (("--max-error-deg", 1), ["accuracy", "accuracy", ""])):
        rows = read_rows(export(tmp_path / "study", "quality", *options))
        assert [row["exclusion_reason"] for row in rows] == expected
    assert [row["accuracy_deg"] for row in rows] == ["2", "6", "6"]


def test_an_area_smaller_than_the_measured_error_is_flagged(export, write_session):
    events = [{"time_s": 0, "kind": "stimulus", "name": "face"}]
    session = write_session(np.arange(9) / 30, np.full((9, 2), 0.5), events, validation=make_validation(3))
    write_areas(session.path / "areas.json", [HALVES[0], HALVES[1] | {"height": 0.1}])
    assert [row["smaller_than_error"] for row in read_rows(export(session.path, "trials"))] == ["0", "1"]


def test_a_user_column_with_a_built_in_name_is_kept(export, write_session):
    events = [{"time_s": 0, "kind": "stimulus", "name": "face", "attributes": {"area": "V1", "^x$": "y", "age": "new"}}]
    session = write_session([0, 0.1], [LEFT_POINT] * 2, events, attributes={"age": "30"})
    (row,) = read_rows(export(session.path, "trials"))
    assert (row["trial_area"], row["trial_^x$"], row["age"], row["trial_age"]) == ("V1", "y", "30", "new")


@pytest.mark.parametrize("export_format", ["trials", "events", "quality"])
def test_a_user_column_replaces_a_built_in_column_without_values(export, write_session, export_format):
    trial_attributes = {"block": "2", "response": "left", "correct": "yes"}
    session_attributes = {"group": "control", "glasses": "contacts"}
    events = [{"time_s": 0, "kind": "stimulus", "name": "face", "attributes": trial_attributes}]
    session = write_session([0, 0.1], [LEFT_POINT] * 2, events, attributes=session_attributes)
    (row,) = read_rows(export(session.path, export_format))
    expected = session_attributes | ({} if export_format == "quality" else trial_attributes)
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize("export_format", ["trials", "quality"])
def test_a_user_column_never_replaces_recorded_values(export, write_session, export_format):
    events = [{"time_s": 0, "kind": "stimulus", "name": "face"}]
    write_session([0, 0.1], [LEFT_POINT] * 2, events, "P1", "study/P1", group="A")
    session = write_session([0, 0.1], [LEFT_POINT] * 2, events, "P2", "study/P2", attributes={"group": "control"})
    rows = read_rows(export(session.path.parent, export_format))
    assert [(row["group"], row["participant_group"]) for row in rows] == [("A", ""), ("", "control")]


@pytest.mark.parametrize(("frames_per_fixation", "expected_precision_deg"), [(1, ""), (2, "0")])
def test_precision_excludes_the_saccades_of_sparse_video(
    export, write_session, frames_per_fixation, expected_precision_deg
):
    gaze = np.repeat([LEFT_POINT, RIGHT_POINT] * 3, frames_per_fixation, axis=0)
    session = write_session(np.arange(len(gaze), dtype=float), gaze)
    (row,) = read_rows(export(session.path, "quality"))
    assert row["precision_deg"] == expected_precision_deg
    assert not re.search(r"\bnan\b", export(session.path, "report", name="report.html").read_text("utf-8"))


def test_an_area_without_any_gaze_has_no_dwell_time_rather_than_zero(export, write_session):
    session = write_session(np.arange(9) / 30, np.full((9, 2), np.nan))
    write_areas(session.path / "areas.json", [HALVES[0] | {"stimulus": "Whole session"}])
    assert [row["dwell_s"] for row in read_rows(export(session.path, "areas"))] == [""]


@pytest.mark.parametrize(("onset_s", "expected_count"), [(0.995, 0), (0.8, 1)])
def test_a_fixation_that_spans_an_onset_is_counted_equally_in_every_table(
    export, write_session, onset_s, expected_count
):
    gaze = np.repeat([LEFT_POINT, RIGHT_POINT], 50, axis=0)
    session = write_session(np.arange(100) / 50, gaze, [{"time_s": onset_s, "kind": "stimulus", "name": "face"}])
    write_areas(session.path / "areas.json", HALVES)
    left, right = read_rows(export(session.path, "areas"))
    fixations = pd.read_csv(export(session.path, "fixations")).query("stimulus == 'face' and x < 0.5")
    assert (
        int(left["fixations"])
        == int(left["visits"])
        == len(fixations)
        == fixations["continued"].sum()
        == expected_count
    )
    assert float(left["dwell_s"]) == pytest.approx(fixations["duration_s"].sum())
    assert left["first_fixation_s"] == ""
    assert float(right["first_fixation_s"]) == pytest.approx(1.02 - onset_s)


@pytest.mark.parametrize("export_format", TABLE_FORMATS)
def test_every_table_marks_what_was_assumed(export, write_session, export_format):
    events = [{"time_s": 0, "kind": "stimulus", "name": "face"}]
    for is_assumed in (True, False):
        header = dict.fromkeys(("screen_assumed", "screen_px_assumed", "simulated"), is_assumed)
        header["calibrator"] = None if is_assumed else "ridge"
        session = write_session(np.arange(9) / 30, np.full((9, 2), 0.5), events, name=str(is_assumed), **header)
        write_areas(session.path / "areas.json", HALVES)
        rows = read_export(export(session.path, export_format), export_format)
        names = ("simulated", "screen_mm_assumed", "screen_px_assumed", "calibrated")
        assert {"".join(row[name] for name in names) for row in rows} == {"1110" if is_assumed else "0001"}


def test_pymovements_loads_the_resampled_export_and_finds_the_fixations(export, recorded_session):
    path = export(recorded_session.path, "csv", "--step-ms", 20, name="resampled.csv")
    experiment = pm.Experiment(1920, 1080, 48, 27, recorded_session.viewpoint.distance_mm / 10, "upper left", 50)
    options = {"time_column": "time_ms", "time_unit": "ms", "pixel_columns": ["x_px", "y_px"]}
    gaze = pm.gaze.from_csv(path, experiment=experiment, **options)
    gaze.pix2deg()
    gaze.detect("idt", dispersion_threshold=2.0, minimum_duration=200)
    fixations = analyze(recorded_session.path).sessions[0].unsplit_fixations
    assert len(gaze.events) == pytest.approx((fixations.duration_s > 0.2).sum(), rel=0.35)
    assert len(gaze.events) >= 14


def test_etdqualitizer_agrees_with_our_quality_metrics(export, recorded_session, monkeypatch):
    # ETDQualitizer 1.2 expects real eigenvectors of its covariance matrix, and NumPy 2.5's eig returns complex ones.
    monkeypatch.setattr(np.linalg, "eig", np.linalg.eigh)
    screen = ETDQualitizer.ScreenConfiguration(480, 270, 1920, 1080, recorded_session.viewpoint.distance_mm)
    table = pd.read_csv(export(recorded_session.path, "etdq"), sep="\t")
    expected = ETDQualitizer.compute_data_quality_from_validation(table, "pixels", screen, include_data_loss=True)
    actual = [
        (target.accuracy_deg, target.rms_deg, target.std_deg, target.bcea_deg2, 100 * target.data_loss, target.rate_hz)
        for target in measure_targets(recorded_session)
    ]
    assert len(actual) == 9 + 3 + 2
    assert expected.to_numpy() == pytest.approx(np.array(actual), rel=1e-4)


def test_resampling_interpolates_between_consecutive_frames_and_not_across_gaps(export, write_session):
    time_s, x = [0, 0.04, 0.08, 0.12, 0.16, 0.28, 0.32], [0.1, 0.2, np.nan, 0.4, 0.5, 0.6, 0.7]
    rows = read_rows(export(write_session(time_s, np.column_stack([x, x])).path, "csv", "--step-ms", 20))
    expected = ["0.1", "0.15", "0.2", "", "", "", "0.4", "0.45", "0.5", "", "", "", "", "", "0.6", "0.65", "0.7"]
    assert [row["x"] for row in rows] == expected


def test_resampling_in_batches_gives_the_same_table(export, write_session, monkeypatch):
    rng = np.random.default_rng(0)
    markers = [{"time_s": time_s, "kind": "marker", "name": str(time_s)} for time_s in (0, 0.74, 0.741, 9)]
    session = write_session(rng.choice([0.03, 0.03, 0.03, 0.1], 60).cumsum(), rng.random((60, 2)), markers)
    expected = read_rows(export(session.path, "csv", "--step-ms", 20))
    monkeypatch.setattr(gaze_tables, "RESAMPLED_BATCH_ROW_COUNT", 37)
    assert read_rows(export(session.path, "csv", "--step-ms", 20)) == expected
    assert [row["time_ms"] for row in expected if row["marker"]] == ["0", "740", "760", expected[-1]["time_ms"]]


def test_a_halved_frame_rate_loses_no_gaze_and_gaze_off_the_screen_is_not_at_its_edge(export, write_session):
    time_s = np.concatenate([np.arange(90) / 30, 3 + np.arange(30) / 15])
    session = write_session(time_s, np.where(time_s[:, None] < 1, 1.5, 0.5).repeat(2, 1))
    rows = read_rows(export(session.path, "csv", "--step-ms", 20))
    assert [bool(row["x"]) for row in rows] == [int(row["time_ms"]) >= 1000 for row in rows]
    assert all(row["raw_x"] for row in rows)
    gaze = analyze(session.path).sessions[0].gaze
    assert gaze.duration_s[np.isfinite(gaze.points[:, 0])].sum() == pytest.approx(4, abs=0.05)


def test_csv_has_a_row_per_frame_and_every_marker(export, recorded_session):
    rows = read_rows(export(recorded_session.path, "csv"))
    assert [float(row["time_s"]) for row in rows] == recorded_session.time_s.tolist()
    assert all(row["x"] == row["x_px"] == "" for row in rows if row["valid"] == "0")
    markers = " | ".join(row["marker"] for row in rows if row["marker"])
    assert markers == '\'=1+1 | <script>alert(1)</script> | ../x | two\nlines, "quoted"\tand é'


@pytest.mark.parametrize("export_format", TABLE_FORMATS)
def test_no_cell_is_a_formula(export, write_session, export_format):
    texts = ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "\t=1", "x\n=1", "x\t=1", "ok;=1+1;x"]
    events = [
        {"time_s": index / 10, "kind": kind, "name": text, "condition": text, "attributes": {"=key": text}}
        for index, text in enumerate(texts)
        for kind in ("marker", "stimulus")
    ]
    session = write_session(np.arange(30) / 30, np.full((30, 2), 0.5), events, participant="=cmd()", name="=name")
    write_areas(session.path / "areas.json", [HALVES[0] | {"name": "=area"}])
    path = export(session.path, export_format)
    rows = read_export(path, export_format)
    cells = [cell for row in rows for cell in (*row, *row.values())]
    assert any(cell.startswith("'=") for cell in cells)
    assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "@", "-A"))]
    assert path.read_text("utf-8").count("ok;=1+1;x") == path.read_text("utf-8").count('"ok;=1+1;x"')


def test_the_tobii_style_export_reads_back_as_a_pro_lab_export(export, recorded_session):
    path = export(recorded_session.path, "tobii", name="tobii.tsv")
    reference = read_tobii(path)
    assert reference.gaze.time_s == pytest.approx(recorded_session.time_s)
    assert reference.gaze.values == pytest.approx(recorded_session.get_columns("raw_x", "raw_y"), abs=1e-3, nan_ok=True)
    assert "../x" in [text for _, text in reference.markers]
    assert {row["Eye movement type"] for row in read_rows(path, "\t")} >= {"Fixation", "EyesNotFound"}
