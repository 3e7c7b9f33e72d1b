"""Measures recording, importing, opening and exporting sessions of the simulated participant. Use an idle machine.

    python benchmarks/session_speed.py [live] [hour] [import]

`live` records 720p with video for a minute in real time, and counts dropped frames. `hour` passes an hour's frames
through the same recorder as fast as it accepts them, and times the commands on the result. `import` imports four
one-minute WebM videos.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from gaze_speed import FRAME_RATE_HZ, SIZE_MM, resize_to_height
from measure import get_resident_mb, run_foveate

from foveate import Recorder, Tracker, open_session
from foveate.capture.simulated import SimulatedParticipant, sample_idle_gaze_point
from foveate.capture.source import Frame
from foveate.core.clock import SimulatedClock
from foveate.core.screen import Screen
from foveate.recording.options import RecordingOptions
from foveate.recording.protocol import FreeViewing
from foveate.recording.session_recorder import SessionRecorder
from foveate.session.schema import FINISHED, EventKind
from foveate.targets.tasks import load_built_in_task
from foveate.tracking.sinks import FrameResult

MINUTE_FRAME_COUNT = 60 * FRAME_RATE_HZ
HOUR_FRAME_COUNT = 60 * MINUTE_FRAME_COUNT
EXPORT_FORMATS = ("csv", "bids", "tobii", "etdq", "events", "fixations", "report")
SCREEN_PX = (1920, 1080)
IMPORTED_VIDEO_COUNT = 4
TARGET_DURATION_S = 2


class WidescreenParticipant(SimulatedParticipant):
    def render_image(self, time_s, eyes_closed=False):
        return resize_to_height(super().render_image(time_s), 720)


def measure_live_recording(directory: Path, duration_s: float = 60) -> None:
    start_cpu_s = time.process_time()
    source = WidescreenParticipant(Screen(*SIZE_MM))
    with Recorder(directory / "live", source=source, screen_mm=SIZE_MM, video=True) as recorder:
        recorder.run(FreeViewing(duration_s))
    core_count = (time.process_time() - start_cpu_s) / duration_s
    session = open_session(recorder.path)
    print(
        f"720p with video: {recorder.summary.format_counts()} Longest gap {1000 * np.diff(session.time_s).max():.0f} "
        f"ms; {core_count:.2f} cores; {session.video_path.stat().st_size / 1e6:.0f} MB stored",
        *recorder.summary.notes,
    )


def measure_hour_session(directory: Path) -> None:
    """One minute is tracked, and its samples are repeated. The stored images are small, to shorten the run."""
    tracker = Tracker(SIZE_MM)
    source = SimulatedParticipant(tracker.screen, clock=SimulatedClock())
    times_s = np.arange(MINUTE_FRAME_COUNT) / FRAME_RATE_HZ
    samples = [tracker.process(source.render_image(time_s), time_s) for time_s in times_s]
    images = [source.render_image(time_s)[::4, ::4].copy() for time_s in times_s[:FRAME_RATE_HZ]]
    path = directory / "hour"
    recorder = SessionRecorder(path, tracker, source, RecordingOptions("P01", video=True, screen_px=SCREEN_PX))
    memory_mb = []
    for index in range(HOUR_FRAME_COUNT):
        time_s = source.clock.now_s()
        sample = replace(samples[index % len(samples)], time_s=time_s)
        recorder.add_result(FrameResult(Frame(images[index % len(images)], time_s), None, None, sample, 0))
        if index % 150 == 0:
            recorder.log_event(EventKind.MARKER, f"trial {index // 150}")
        if index % MINUTE_FRAME_COUNT == 0:
            recorder.log_event(EventKind.STIMULUS, f"image {index // MINUTE_FRAME_COUNT}")
        if (index + 1) % (10 * MINUTE_FRAME_COUNT) == 0:
            memory_mb.append(get_resident_mb())
        source.clock.sleep(1 / FRAME_RATE_HZ)
    recorder.close(FINISHED)
    print("MB after each ten minutes:", *(f"{value:.0f}" for value in memory_mb))
    for export_format in EXPORT_FORMATS:
        elapsed_s, peak_mb = run_foveate("export", path, "--format", export_format, "-o", directory / export_format)
        print(f"foveate export --format {export_format}: {elapsed_s:.2f} s, {peak_mb:.0f} MB")
    elapsed_s, peak_mb = run_foveate("reference", path, directory / "tobii")
    print(f"foveate reference, with that hour's Tobii-style export: {elapsed_s:.2f} s, {peak_mb:.0f} MB")
    start_s = time.perf_counter()
    open_session(path)
    print(f"open_session: {time.perf_counter() - start_s:.2f} s")


def measure_import(directory: Path) -> None:
    points = np.array(load_built_in_task("nine-points").points)
    calibration_s = TARGET_DURATION_S * len(points)
    participant = SimulatedParticipant(Screen(*SIZE_MM))
    participant.attention = lambda time_s: (
        points[int(time_s / TARGET_DURATION_S)] if time_s < calibration_s else sample_idle_gaze_point(time_s)
    )
    with av.open(directory / "video.webm", "w") as container:
        stream = container.add_stream("libvpx", FRAME_RATE_HZ, {"deadline": "realtime", "b": "2M"})
        for index in range(MINUTE_FRAME_COUNT):
            image = participant.render_image(index / FRAME_RATE_HZ)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    log_lines = [
        f"{TARGET_DURATION_S * index},{TARGET_DURATION_S * (index + 1)},calibration,,{x:.0f},{y:.0f}"
        for index, (x, y) in enumerate(points * SCREEN_PX)
    ]
    log_lines.append(f"{calibration_s},60,trial,scene,,")
    (directory / "log.csv").write_text("\n".join(["start_s,end_s,type,name,x,y", *log_lines]))
    manifest_lines = ["participant,video,log,screen_px,screen_mm"]
    for index in range(IMPORTED_VIDEO_COUNT):
        shutil.copy(directory / "video.webm", directory / f"{index}.webm")
        manifest_lines.append("P{0},{0}.webm,log.csv,{1}x{2},{3}x{4}".format(index, *SCREEN_PX, *SIZE_MM))
    (directory / "manifest.csv").write_text("\n".join(manifest_lines))
    elapsed_s, peak_mb = run_foveate("import", directory / "manifest.csv", "-o", directory / "study")
    realtime_factor = 60 * IMPORTED_VIDEO_COUNT / elapsed_s
    print(
        f"foveate import, {IMPORTED_VIDEO_COUNT} minutes of 640x480: "
        f"{realtime_factor:.1f} times real time, {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    benchmarks = {"live": measure_live_recording, "hour": measure_hour_session, "import": measure_import}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(temporary_directory))
