"""Time per fit, per frame and per video, on the simulated participant. Run it on an idle machine.

python benchmarks/gaze_speed.py
"""

import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from measure import run_foveate

from foveate import Tracker
from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.calibration.profile import Profile
from foveate.calibration.samples import Samples
from foveate.capture.simulated import Behavior, SimulatedParticipant
from foveate.targets.tasks import PAPER_TASKS, load_built_in_task
from foveate.targets.timeline import Timeline

SIZE_MM = (480, 270)
FRAME_RATE_HZ = 30
FRAME_COUNT = 360


def resize_to_height(image: np.ndarray, height_px: int) -> np.ndarray:
    """Return a 480p image unchanged, or padded to 16:9 and scaled to `height_px`."""
    if height_px == 480:
        return image
    widescreen_image = cv2.copyMakeBorder(image, 0, 0, 107, 107, cv2.BORDER_REPLICATE)
    return cv2.resize(widescreen_image, (height_px * 16 // 9, height_px))


def measure_fits(tracker: Tracker) -> dict[Method, Profile]:
    participant = SimulatedParticipant(tracker.screen, (40, -30))
    timeline = Timeline([load_built_in_task(name) for name in PAPER_TASKS], tracker.screen, 0)
    participant.follow_timeline(timeline)
    times_s = np.arange(0, timeline.end_s, 1 / FRAME_RATE_HZ)
    observations = [tracker.extractor.observe(participant.render_image(time_s), time_s) for time_s in times_s]
    samples = Samples.from_timeline(timeline, observations)
    profiles = {}
    for method in Method:
        durations_s = []
        for _ in range(3):
            start_s = time.perf_counter()
            profiles[method], _ = make_profile(samples, tracker.screen, tracker.setup, method)
            durations_s.append(time.perf_counter() - start_s)
        name = profiles[method].calibrator.name
        print(f"filter and fit {method} on {len(samples)} samples: {np.median(durations_s):.2f} s ({name})")
    return profiles


def measure_frames(label: str, profile: Profile | None, participant: SimulatedParticipant, height_px: int) -> None:
    tracker = Tracker(SIZE_MM, profile)
    durations_ms = []
    for time_s in np.arange(FRAME_COUNT) / FRAME_RATE_HZ:
        frame = resize_to_height(participant.render_image(time_s), height_px)
        start_s = time.perf_counter()
        tracker.process(frame, time_s)
        durations_ms.append(1000 * (time.perf_counter() - start_s))
    median_ms, p95_ms = np.percentile(durations_ms, (50, 95))
    print(
        f"Tracker.process, {height_px}p, {label}: mean {np.mean(durations_ms):.2f} ms, median {median_ms:.2f} ms, "
        f"95th percentile {p95_ms:.2f} ms"
    )


def measure_video(participant: SimulatedParticipant, height_px: int, frame_count: int, directory: Path) -> None:
    path = directory / f"{height_px}p-{frame_count}.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE_HZ, {"preset": "veryfast", "crf": "18"})
        stream.cctx.height, stream.cctx.width = resize_to_height(participant.render_image(0), height_px).shape[:2]
        for time_s in np.arange(frame_count) / FRAME_RATE_HZ:
            image = resize_to_height(participant.render_image(time_s), height_px)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    duration_s, peak_mb = run_foveate("track", path, "--screen-mm", "480x270", "-o", path.with_suffix(".csv"))
    print(
        f"foveate track, {frame_count} frames of {height_px}p: {duration_s:.1f} s, "
        f"{frame_count / duration_s:.0f} frames per second, {peak_mb:.0f} MB"
    )


def main() -> None:
    tracker = Tracker(SIZE_MM)
    profiles = measure_fits(tracker)
    participant = SimulatedParticipant(tracker.screen)
    absent_participant = SimulatedParticipant(tracker.screen)
    absent_participant.behavior = lambda _: Behavior.ABSENT
    for height_px in (480, 720, 1080):
        for method in (Method.RIDGE, Method.FPGC_FC, Method.FPGC_CNN):
            measure_frames(method, profiles[method], participant, height_px)
        measure_frames("no face", None, absent_participant, height_px)
    with tempfile.TemporaryDirectory() as directory:
        for height_px, frame_count in ((480, 30), (480, 3600), (1080, 900)):
            measure_video(participant, height_px, frame_count, Path(directory))


if __name__ == "__main__":
    main()
