import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import typer

from foveate.cli.batch_outputs import strip_common_directory
from foveate.core.parallel import run_in_parallel

OPTIONS = ("--screen-mm", "480x270", "--calibrator", "ridge", "--calibration")

# Replaces `VideoJob.run` in the workers, so that a job never ends before the signal arrives.
BLOCKING_PROGRAM = """
import time
from foveate.cli.main import main
from foveate.core.files import write_atomically
from foveate.tracking.video_job import VideoJob

def run_forever(job):
    with write_atomically(job.output_path):
        job.input_path.with_suffix(".started").touch()
        while True:
            time.sleep(0.01)

VideoJob.run = VideoJob.run_forever = run_forever  # a bound method is sent to a worker by its name
if __name__ == "__main__":
    main()
"""


def test_each_video_of_a_batch_is_tracked_independently_and_an_invalid_one_stops_no_other(
    run_cli, video_directory, tmp_path
):
    for name in ("a", "b"):
        shutil.copytree(video_directory, tmp_path / name)
    (tmp_path / "a" / "bad.avi").write_text("no video")
    videos = [tmp_path / "a" / "bad.avi", tmp_path / "a" / "face.avi", tmp_path / "b" / "face.avi"]
    result = run_cli("track", *videos, *OPTIONS, "targets.csv", "--jobs", 2, "-o", tmp_path / "out")
    *lines, last_line = result.stderr.splitlines()
    assert result.returncode == 1
    assert "bad.avi: is not a video" in result.stderr
    assert "1 of 3" in last_line
    assert all(any(str(video) in line for video in videos) or line.startswith("Tracking") for line in lines)
    run_cli("track", videos[1], *OPTIONS, video_directory / "targets.csv", "-o", tmp_path / "alone.csv")
    expected = np.genfromtxt(tmp_path / "alone.csv", delimiter=",")
    for name in ("a", "b"):
        actual = np.genfromtxt(tmp_path / "out" / name / "face.csv", delimiter=",")
        assert actual == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_a_crashed_worker_gives_one_error_for_each_unfinished_job():
    paths = [Path("a.mp4"), Path("b.mp4"), Path("c.mp4")]
    errors = dict(run_in_parallel(dict.fromkeys(paths, partial(os._exit, 1)), 2))
    assert {path: str(error) for path, error in errors.items()} == {
        path: f"{path}: was not processed, because a worker process died; try --jobs 1" for path in paths
    }


def test_windows_paths_ignore_case_and_two_drives_are_refused():
    paths = [PureWindowsPath(r"C:\Study\a\1.mp4"), PureWindowsPath(r"c:\study\b\1.mp4")]
    assert [path.as_posix() for path in strip_common_directory(paths)] == ["a/1.mp4", "b/1.mp4"]
    with pytest.raises(typer.BadParameter, match="different drives"):
        strip_common_directory([*paths, PureWindowsPath(r"D:\Study\a\1.mp4")])


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals and process groups")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT"])
def test_a_signal_stops_a_batch_immediately_and_leaves_no_file(tmp_path, signal_name):
    (tmp_path / "program.py").write_text(BLOCKING_PROGRAM)
    arguments = ["track", "a.mp4", "b.mp4", "c.mp4", "--screen-mm", "480x270", "--jobs", "2", "-o", "out"]
    with subprocess.Popen(
        [sys.executable, "program.py", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background test run inherits SIG_IGN
    ) as process:
        while len(list(tmp_path.glob("*.started"))) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        send_signal = os.killpg if signal_name == "SIGINT" else os.kill  # a terminal signals the entire group
        send_signal(process.pid, signal.Signals[signal_name])
        try:
            _, stderr = process.communicate(timeout=30)  # returns when the workers, which inherit the pipe, have exited
        finally:
            process.kill()
    assert process.returncode != 0
    assert stderr.strip() == ""
    file_names = sorted(path.name for path in tmp_path.rglob("*") if path.is_file())
    assert file_names == ["a.started", "b.started", "program.py"]
