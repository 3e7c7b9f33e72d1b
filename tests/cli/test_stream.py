import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foveate.capture.video import VideoFile
from foveate.cli.main import run_command
from support.videos import write_video

LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
LSL_CONSUMER_PROGRAM = """
import json, subprocess, sys, pylsl
command = [sys.executable, "-m", "foveate", "stream", "--source", "demo", "--lsl", "--json"]
with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
    try:
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Foveate", timeout=120)[0])
        received = [inlet.pull_sample(timeout=120) for _ in range(10)]
    finally:
        process.terminate()
    samples = list(map(json.loads, process.stdout))
print(json.dumps([process.returncode, received, samples]))
"""


def test_json_has_the_gaze_tables_columns_and_nothing_is_stored(foveate, run_cli, video_directory, tmp_path):
    (home_directory := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    result = foveate(
        "stream",
        "--source",
        "demo",
        "--seconds",
        0.5,
        "--json",
        cwd=home_directory,
        env=environment | {"HOME": str(home_directory)},
    )
    assert (result.returncode, result.stderr, list(home_directory.rglob("*"))) == (0, "", [])
    samples = [json.loads(line) for line in result.stdout.splitlines()]
    assert samples[-1]["time_s"] - samples[0]["time_s"] >= 0.499
    assert any(sample["valid"] and 0 <= sample["x"] <= 1 for sample in samples)
    assert all((sample["x"] is None) == (not sample["valid"]) for sample in samples)
    run_cli("track", video_directory / "face.avi", "--screen-mm", "480x270", "-o", tmp_path / "gaze.csv")
    assert list(samples[0]) == next(csv.reader((tmp_path / "gaze.csv").read_text().splitlines()))


def test_every_frame_of_a_video_is_streamed_with_its_interval(video_directory, tmp_path, capfd):
    images = [frame.image_bgr for frame in VideoFile(video_directory / "face.avi").read_frames()][:12]
    video = write_video(tmp_path / "fast.avi", images, rate_hz=200)
    assert run_command(["stream", "--source", str(video), "--json"]) == 0
    samples = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [sample["frame"] for sample in samples] == list(range(12))
    assert np.diff([sample["time_s"] for sample in samples]) == pytest.approx(0.005, abs=1e-4)


def test_lsl_sends_the_samples_with_their_capture_times_until_it_is_terminated():
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("LSL multicasts, so it is tested only in a network namespace")
    result = subprocess.run([*LOOPBACK_ONLY, sys.executable, "-c", LSL_CONSUMER_PROGRAM], capture_output=True)
    assert result.returncode == 0, result.stderr
    exit_status, received_samples, samples = json.loads(result.stdout)
    assert (exit_status, b"Traceback" in result.stderr) == (0, False)
    for values, timestamp_s in received_samples:  # on Linux, LSL's clock is that of `time.perf_counter`
        sample = min(samples, key=lambda candidate: abs(candidate["time_s"] - timestamp_s))
        expected = np.array([sample[name] for name in ("x", "y", "valid")], float)
        assert (timestamp_s, values[:3]) == (
            pytest.approx(sample["time_s"], abs=0.002),
            pytest.approx(expected, abs=1e-4, nan_ok=True),
        )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    command = [sys.executable, "-m", "foveate", "stream", "--source", "demo", "--json"]
    with Path("/dev/full").open("wb") as full_device:
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True, timeout=120)
    assert (result.returncode, "No space left" in result.stderr, result.stderr.count("\n")) == (1, True, 1)


def test_streaming_exits_without_an_error_when_the_reader_closes_the_pipe():
    command = [sys.executable, "-m", "foveate", "stream", "--source", "demo", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "choose an output"),
        (["--json", "--seconds", "nan"], "--seconds must be above 0"),
        (["--pointer", "--dwell-s", "nan"], "--dwell-s"),
        (["--json", "--profile", "missing.npz"], "missing.npz"),
        (["--websocket", "--allow-origin", "*"], "is not a web origin"),
    ],
)
def test_invalid_input_prints_a_one_line_error(run_cli, arguments, message):
    result = run_cli("stream", "--source", "demo", *arguments)
    assert (result.returncode > 0, message in result.stderr, result.stderr.count("\n")) == (True, True, 1)
