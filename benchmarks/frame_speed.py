"""Milliseconds per call of `Tracker.process` on a recorded case, with the case's default calibration loaded.

python benchmarks/frame_speed.py CASE PROFILE [FRAME_COUNT]

The profile is created if it does not exist. FRAME_COUNT defaults to 130. The mean includes the first frame's face
detection. Run it on an idle machine, alternating with the tracker that it is compared with.
"""

import json
import statistics
import sys
import time
from itertools import islice
from pathlib import Path

from measure import run_foveate

from foveate import Tracker
from foveate.capture.video import VideoFile

case_directory, profile_path = map(Path, sys.argv[1:3])
frame_count = int(sys.argv[3]) if len(sys.argv) > 3 else 130
screen = json.loads((case_directory / "screen.json").read_text())
size_mm = screen["width_mm"], screen["height_mm"]
if not profile_path.exists():
    options = ("--calibration", case_directory / "calibration.csv", "--screen-mm", "{}x{}".format(*size_mm))
    run_foveate(
        "track",
        case_directory / "video.mp4",
        *options,
        "--save-profile",
        profile_path,
        "-o",
        profile_path.with_suffix(".csv"),
    )
tracker = Tracker(size_mm, profile_path)
frames = list(islice(VideoFile(case_directory / "video.mp4").read_frames(), frame_count))
durations_ms = []
start_cpu_s = time.process_time()
for frame in frames:
    start_s = time.perf_counter()
    if tracker.process(frame.image_bgr, frame.time_s).valid:
        durations_ms.append(1000 * (time.perf_counter() - start_s))
cpu_ms = 1000 * (time.process_time() - start_cpu_s) / len(frames)
print(
    f"foveate mean {statistics.fmean(durations_ms):.2f} ms, median {statistics.median(durations_ms):.2f} ms, "
    f"CPU {cpu_ms:.2f} ms ({tracker.profile.calibrator.name}, {len(durations_ms)} of {len(frames)} frames with gaze)"
)
