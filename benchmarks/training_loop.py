"""Simulated end to end: record participants with a reference, fine-tune, and test on a held-out participant.

    unshare -rn sh -c 'ip link set lo up && python benchmarks/training_loop.py HEAD_MODEL WORK'

The network namespace isolates LSL's multicast from the real network. All participants use one simulated camera, which
is blurred, underexposed, and 4 cm from its recorded position. Fine-tuning should compensate for these errors.
"""

import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import pylsl

from foveate import Recorder, open_session
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.clock import now_s
from foveate.core.screen import Screen
from foveate.recording.protocol import FreeViewing, Tasks
from foveate.session.reference.attached import attach_reference

SIZE_MM = (480, 270)
PERSON_SEEDS = (21, 22, 23, 24)


class LaboratoryParticipant(SimulatedParticipant):
    def render_image(self, time_s, eyes_closed=False):
        return cv2.GaussianBlur(super().render_image(time_s), (0, 0), 1.3) // 2


def run_foveate(*arguments: object) -> None:
    print("$ foveate", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", "foveate", *map(str, arguments)], check=True)


def record_session(portrait_path: Path, path: Path) -> None:
    participant, stop_event = LaboratoryParticipant(Screen(*SIZE_MM), (30, -25), portrait_path), threading.Event()
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(path.name, "Gaze", 2, 120, pylsl.cf_float32, path.name))

    def send_true_gaze() -> None:
        while not stop_event.is_set():
            outlet.push_sample(participant.attention(now_s()).tolist())
            time.sleep(1 / 120)

    threading.Thread(target=send_true_gaze, daemon=True).start()
    options = {"participant": path.name, "video": True, "lsl_reference": path.name}
    with Recorder(path, source=participant, screen_mm=SIZE_MM, **options) as recorder:
        recorder.run(Tasks("thirteen-points"), FreeViewing(30))
    stop_event.set()
    print(path.name, attach_reference(open_session(path)).format_lines())


def main(head_model_path: Path, work_directory: Path) -> None:
    for seed in PERSON_SEEDS:
        portrait_path, session_path = work_directory / f"{seed}.npz", work_directory / "sessions" / f"P{seed}"
        if not portrait_path.exists():
            run_foveate("train", "participant", "--head-model", head_model_path, "--seed", seed, "-o", portrait_path)
        if not session_path.exists():
            record_session(portrait_path, session_path)
    model_path = work_directory / "tuned.onnx"
    options = ("--leave-out", session_path.name, "--steps", 400, "--classifier-steps", 200, "--cores", 1)
    run_foveate(
        "train", "gaze", "--sessions", session_path.parent, "--work", work_directory, *options, "-o", model_path
    )
    run_foveate("evaluate", session_path, "--method", "uncalibrated", "--method", "ridge")
    run_foveate("evaluate", session_path, "--model", model_path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
