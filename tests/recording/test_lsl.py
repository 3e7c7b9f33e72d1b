import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foveate import FoveateError, open_session
from foveate.capture.simulated import DELAY_S
from foveate.recording.lsl_gaze import GazeChannels, GazeStreamDescription, LslChannel
from foveate.session.reference.attached import load_comparison
from foveate.session.schema import EventKind, SessionHeader
from support.sessions import DEFAULT_HEADER_FIELDS

LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


@pytest.fixture
def run_program(tmp_path):
    """Runs a program that records a session, and returns the session and the program's last line of output."""
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("LSL multicasts, so it is tested only in a network namespace")

    def run_in_namespace(name):
        command = [*LOOPBACK_ONLY, sys.executable, Path(__file__).with_name(name), tmp_path / "session"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL)
        assert result.returncode == 0, result.stderr[-2000:]
        return open_session(tmp_path / "session"), result.stdout.splitlines()[-1]

    return run_in_namespace


def make_gaze_channels(*channels, **header_fields):
    header = SessionHeader(participant="", **DEFAULT_HEADER_FIELDS | header_fields)
    return GazeChannels(GazeStreamDescription("Tobii", [LslChannel(*channel) for channel in channels]), header)


def test_gaze_is_sent_while_markers_and_a_reference_are_recorded(run_program):
    session, output = run_program("lsl_experiment_program.py")
    report = json.loads(output)
    assert [channel[:2] for channel in report["channels"]] == [["x", "y"], ["ScreenX", "ScreenY"], ["normalized"] * 2]
    assert report["id"]
    received_rows = np.array(report["rows"])
    markers = session.filter_events(EventKind.MARKER)
    assert [(marker.name, marker.origin) for marker in markers] == [("=1+1", "lsl"), ("é <script>", "lsl")]
    # The markers have a gaze sample's timestamp, which relates the two clocks. Every timestamp must then be a frame's.
    times_s = received_rows[:, 0] - report["marker_time_s"] + markers[0].time_s
    rows = np.abs(times_s[:, None] - session.time_s).argmin(1)
    assert len(rows) > len(session.time_s) / 2
    assert np.median(np.abs(times_s - session.time_s[rows])) < 0.002
    assert received_rows[:, 1:3] == pytest.approx(session.get_columns("x", "y")[rows], abs=1e-4, nan_ok=True)
    assert set(received_rows[np.isnan(received_rows[:, 1]), 3]) == {0}
    comparison = load_comparison(session)
    assert comparison.lag_s == pytest.approx(DELAY_S, abs=1 / 30)
    assert comparison.median_error_cm < 8


def test_every_marker_is_stored_once_and_a_missing_reference_is_refused(run_program, tmp_path):
    session, output = run_program("lsl_markers_program.py")
    markers = session.filter_events(EventKind.MARKER)
    expected = ["first run", "second run", "caf\\xe9", "after invalid", "wall clock", "start", "stop", "7", "7", "9"]
    assert [marker.name for marker in markers] == expected
    assert markers[-1].time_s < session.duration_s + 60
    assert 'no LSL stream named "Tobii"' in output
    assert not (tmp_path / "refused").exists()


def test_a_lost_eye_is_missing_from_the_reference():
    axes = [(axis, "px", eye) for eye in ("right", "left") for axis in ("screenx", "screeny")]
    channels = make_gaze_channels(*axes, ("confidence", "", "left"), ("confidence", "", "right"))
    samples = [
        [960, 540, 480, 270, 1, 1],
        [960, 540, 480, 270, 0, 1],
        [0, 0, 480, 270, 1, 1],
        [np.nan, np.nan, 480, 270, 1, 1],
        [0, 0, 0, 0, 0, 0],
    ]
    expected = np.repeat([[0.375], [0.5], [0.25], [0.25], [np.nan]], 2, axis=1)
    assert channels.compute_gaze(np.array(samples)) == pytest.approx(expected, nan_ok=True)


def test_a_reference_in_pixels_needs_the_screens_resolution():
    with pytest.raises(FoveateError, match="is in pixels"):
        make_gaze_channels(("", "pixels"), ("", "pixels"), screen_px_assumed=True)
