import os
import shutil
import subprocess
import sys

import pytest

from foveate.events.sample_recording import SAMPLE_RECORDING_PATH

# The command, with FPGC-CNN's training shortened.
PROGRAM = """
from foveate.calibration import fpgc_fitting
from foveate.cli.main import main
fpgc_fitting.MAX_TRAINING_STEPS = 3
main()
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, which traces native libraries too")
@pytest.mark.parametrize("command", ["track", "pupil", "record"])
def test_no_socket_is_opened_and_no_file_is_left_in_the_home_directory(video_directory, tmp_path, command):
    home_directory, log_path = tmp_path / "home", tmp_path / "calls.txt"
    home_directory.mkdir()
    arguments = {
        "track": [
            video_directory / "face.avi",
            "--screen-mm",
            "480x270",
            "--calibration",
            video_directory / "targets.csv",
            "--calibrator",
            "fpgc-cnn",
        ],
        "pupil": [SAMPLE_RECORDING_PATH],
        "record": ["--source", "demo", "--seconds", 1, "--video"],
    }[command]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    strace_command = ("strace", "-f", "--seccomp-bpf", "-e", "trace=%network,execve", "-o", log_path)
    result = subprocess.run(
        [*strace_command, sys.executable, "-c", PROGRAM, command, *map(str, arguments), "-o", tmp_path / "out.csv"],
        env=environment | {"HOME": str(home_directory)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    system_calls = log_path.read_text()
    assert "execve" in system_calls
    assert command != "track" or "fpgc_worker" in system_calls
    assert "AF_INET" not in system_calls
    assert [path for path in home_directory.rglob("*") if path.is_file()] == []
