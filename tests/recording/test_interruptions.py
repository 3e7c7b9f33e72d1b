"""Recordings that are ended by a signal or a full disk."""

import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime

import pytest

from foveate import Recorder, open_session
from foveate.session.footage import read_session_frames

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and resource limits")


def start_recording(path):
    """Return the process once several gaze rows have been written."""
    command = [sys.executable, "-m", "foveate", "record", "--source", "demo", "--video", "-o", path]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True)
    while process.poll() is None and not ((path / "gaze.csv").exists() and (path / "gaze.csv").stat().st_size > 5000):
        time.sleep(0.05)
    return process


def get_last_video_time_s(session):
    return max(frame.time_s for frame in read_session_frames(session))


def test_sigkill_loses_less_than_a_second_of_gaze_and_video(tmp_path):
    with start_recording(tmp_path / "s") as process:
        killed_at = datetime.now().astimezone()
        process.kill()
    session = open_session(tmp_path / "s")
    duration_s = (killed_at - session.header.started).total_seconds()
    assert duration_s - session.time_s[-1] < 1
    assert duration_s - get_last_video_time_s(session) < 1
    assert "cut short" in session.ending


def assert_finalized(path):
    session = open_session(path)
    assert (session.ending, get_last_video_time_s(session)) == ("stopped early", session.time_s[-1])


def test_sigterm_finalizes_the_session(tmp_path):
    with start_recording(tmp_path / "s") as process:
        process.terminate()
        assert process.wait() == 0
    assert_finalized(tmp_path / "s")


def test_sigint_finalizes_the_session(run_cli, tmp_path, monkeypatch):
    def interrupt_after_ten_frames(recorder, is_recording=Recorder.is_recording):
        if recorder.session_recorder.writer.frame_count > 10:
            signal.raise_signal(signal.SIGINT)
        return is_recording(recorder)

    monkeypatch.setattr(Recorder, "is_recording", interrupt_after_ten_frames)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background run inherits SIG_IGN
    try:
        assert run_cli("record", "--source", "demo", "--video", "-o", tmp_path / "s").returncode == 0
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert_finalized(tmp_path / "s")


@pytest.fixture
def record_with_size_limit(run_cli, tmp_path):
    """Runs `foveate record` in this process, where no file can grow past `limit_kb`."""
    import resource

    def run_recording(limit_kb, *options):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * limit_kb, limits[1]))
        try:
            return run_cli("record", "--source", "demo", *options, "-o", tmp_path / "s")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return run_recording


@pytest.mark.parametrize(("options", "capacity_kb"), [(["--video"], 400), ([], 12)])
@pytest.mark.parametrize("limit_type", ["file system", "file size"])
def test_a_full_disk_stops_with_a_message_and_the_session_opens(
    foveate, record_with_size_limit, tmp_path, limit_type, options, capacity_kb
):
    if limit_type == "file size":
        result = record_with_size_limit(capacity_kb, *options)
    elif shutil.which("unshare") and not subprocess.run(["unshare", "-rm", "true"]).returncode:
        (tmp_path / "disk").mkdir()
        script = f'mount -t tmpfs -o size={capacity_kb + 8}k none disk && "$@"; code=$?; cp -r disk/s s; exit $code'
        wrapper = ["unshare", "-rm", "sh", "-c", script, "-"]
        result = foveate("record", "--source", "demo", *options, "-o", "disk/s", under=wrapper, cwd=tmp_path)
    else:
        pytest.skip("needs a mount namespace")
    assert result.returncode == 1
    assert "/s: cannot be written" in result.stderr
    assert "Traceback" not in result.stderr
    session = open_session(tmp_path / "s")
    assert not session.is_finished
    assert session.duration_s > 1.5
    assert not options or session.time_s[-1] - get_last_video_time_s(session) < 1


def test_a_disk_without_any_space_leaves_no_session(record_with_size_limit, tmp_path):
    result = record_with_size_limit(0)
    assert (result.returncode, "until then" in result.stderr, (tmp_path / "s").exists()) == (1, False, False)
