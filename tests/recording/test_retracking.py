import shutil
from itertools import islice

import numpy as np
import polars as pl

from foveate import Tracker, open_session
from foveate.analysis.targets import measure_targets
from foveate.session.footage import read_session_frames
from foveate.session.reference.attached import attach_reference, load_comparison
from foveate.session.reference.tobii import Reference
from foveate.session.schema import EventKind, TaskRole
from foveate.session.trace import Trace


def measure_validation_error_cm(session):
    """The last five stationary targets are three of the accuracy check and two drift checks."""
    return np.mean([target.accuracy_cm for target in measure_targets(session)[-5:-2]])


def test_retracking_calibrates_on_the_tasks_and_tracks_every_video_frame(run_cli, recorded_session, tmp_path):
    path = shutil.copytree(recorded_session.path, tmp_path / "session")
    pl.read_csv(path / "gaze.csv").filter(pl.col("frame") % 50 != 7).write_csv(path / "gaze.csv")
    reference = Trace(recorded_session.time_s, recorded_session.get_columns("raw_x", "raw_y"))
    original_comparison = attach_reference(open_session(path), Reference("x", reference, []))
    result = run_cli("retrack", path, "--calibrator", "ridge", "-o", tmp_path / "retracked")
    assert result.returncode == 0, result.stderr

    retracked_session = open_session(tmp_path / "retracked")
    assert measure_validation_error_cm(retracked_session) < measure_validation_error_cm(recorded_session) / 2
    columns = "time_s", "target_x", "dropped"
    assert retracked_session.gaze.select(columns).equals(recorded_session.gaze.select(columns))
    kinds = EventKind.MARKER, EventKind.STIMULUS
    assert retracked_session.filter_events(*kinds) == recorded_session.filter_events(*kinds)
    assert (retracked_session.header.calibrator, retracked_session.header.retracked_from) == ("ridge", "session")
    assert (retracked_session.path / "stimuli" / "0001.png").exists()
    report_lines = run_cli("report", retracked_session.path).stdout.splitlines()
    assert next(line for line in report_lines if "Accuracy in the session" in line).endswith("targets: 5")
    calibration_frame_count = retracked_session.mask_span_rows(
        retracked_session.get_task_spans(TaskRole.CALIBRATION)
    ).sum()
    assert (
        load_comparison(retracked_session).frame_count < original_comparison.frame_count - 0.5 * calibration_frame_count
    )

    result = run_cli("retrack", retracked_session.path, "-o", tmp_path / "third")
    assert (result.returncode, "has no face video" in result.stderr) == (1, True)
    assert not (tmp_path / "third").exists()


def test_the_stored_video_reproduces_the_live_gaze(recorded_session):
    tracker = Tracker(recorded_session.header.screen_mm)
    samples = [
        tracker.process(frame.image_bgr, frame.time_s) for frame in islice(read_session_frames(recorded_session), 75)
    ]
    residuals = [(sample.raw_x, sample.raw_y) for sample in samples] - recorded_session.get_columns("raw_x", "raw_y")[
        :75
    ]
    assert np.nanmedian(np.linalg.norm(residuals * (480, 270), axis=1)) < 6


def test_a_truncated_video_is_reported_in_the_session_ending(run_cli, recorded_session, tmp_path, recwarn):
    video_path = shutil.copytree(recorded_session.path, tmp_path / "truncated") / "face.mp4"
    video_path.write_bytes(video_path.read_bytes()[: video_path.stat().st_size // 20])
    profile_path = recorded_session.path / "profile-2.npz"
    run_cli("retrack", video_path.parent, "--profile", profile_path, "-o", tmp_path / "retracked")
    assert any("face.mp4: ends after" in str(warning.message) for warning in recwarn)
    assert open_session(tmp_path / "retracked").ending == "the face video is cut short"
