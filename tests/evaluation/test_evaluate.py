import json
import shutil
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from foveate import Tracker
from foveate.evaluation.sfo import Embeddings, predict_residuals
from foveate.evaluation.sfo_training import train_sfo
from foveate.evaluation.splits import split_session

METHODS = ["uncalibrated", "svr", "sfo", "ridge"]


def test_the_tables_and_plots_compare_the_methods_per_participant(run_cli, recorded_session, tmp_path):
    for index, code in enumerate(("=P1", "<P2>")):
        header_path = shutil.copytree(recorded_session.path, tmp_path / "study" / str(index)) / "session.json"
        header = json.loads(header_path.read_text()) | {
            "participant": code,
            "started": f"2027-01-0{index + 1}T10:00:00Z",
        }
        header_path.write_text(json.dumps(header))
    options = [argument for name in METHODS for argument in ("--method", name)]
    result = run_cli("evaluate", tmp_path / "study", *options, "-o", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    title, header_line, *_ = result.stdout.splitlines()
    assert ("simulated: 2" in title, header_line.split()[1:]) == (True, METHODS)

    summary = pl.read_csv(tmp_path / "out" / "summary.csv", schema_overrides={"level": pl.String})
    assert summary["level"].unique(maintain_order=True).to_list() == [
        *"359",
        "13",
        "10",
        "30",
        "100",
        "300",
        "1000",
        "Nine points",
    ]
    uncalibrated_cm, *calibrated_cm = summary.filter(sweep="points", level="9")["mean_cm"]
    assert max(calibrated_cm) < uncalibrated_cm / 2
    assert summary.filter(sweep="points", level="3")["mean_cm"][0] == pytest.approx(uncalibrated_cm)
    assert set(summary.filter(sweep="points", level="9")["participants"]) == {2}
    unmeasured_rows = summary.filter(pl.col("level").is_in(["13", "1000"]))
    assert (unmeasured_rows["mean_cm"].null_count(), set(unmeasured_rows["participants"])) == (2 * len(METHODS), {0})
    participants = pl.read_csv(tmp_path / "out" / "participants.csv", infer_schema=False)
    assert set(participants["participant"]) == {"'=P1", "<P2>"}
    plot = ElementTree.parse(tmp_path / "out" / "by_participant.svg").getroot()
    assert {"<P2>", "sfo"} <= set(plot.itertext())
    assert len(plot.findall("{*}rect")) == 1 + 3 * len(METHODS)  # the background, two groups of bars, and the legend


def test_no_test_frame_is_calibrated_on(recorded_session, screen):
    split = split_session(recorded_session, Tracker((480, 270)).extractor, screen, lambda *_: None)
    calibration_times_s = np.concatenate([samples.time_s for samples in split.calibration_sets.values() if samples])
    assert len(split.test_set) > 20
    assert not np.isin(split.test_set.time_s, calibration_times_s).any()


def test_another_programs_file_is_not_replaced(run_cli, recorded_session, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    result = run_cli("evaluate", recorded_session.path, "-o", tmp_path)
    assert (result.returncode, "did not write it" in result.stderr) == (1, True)
    assert (tmp_path / "summary.csv").read_text() == "mine"


@pytest.mark.parametrize("option", ["--output", "--model"])
def test_an_unusable_path_is_named_in_one_line_before_any_work(run_cli, recorded_session, tmp_path, option):
    (path := tmp_path / "notes.txt").write_text("mine")
    result = run_cli("evaluate", recorded_session.path, option, path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"foveate: {path}: ")


def test_sfo_learns_a_common_gain_error_and_adapts_to_a_new_persons_offset():
    rng = np.random.default_rng(0)

    def simulate_person():
        features = rng.uniform(-1.5, 1.5, (200, 4)).astype(np.float32)
        return Embeddings(features, (0.3 * features[:, :2] + rng.normal(0, 0.5, 2)).astype(np.float32))

    people = [simulate_person() for _ in range(6)]
    weights = train_sfo(*map(np.vstack, zip(*people, strict=True)), np.arange(6).repeat(200))
    person = simulate_person()
    support = Embeddings(person.features[:5], person.residuals[:5])
    error = np.abs(predict_residuals(np, weights, person.features, support) - person.residuals).mean()
    assert error < np.abs(support.residuals.mean(0) - person.residuals).mean() / 3
