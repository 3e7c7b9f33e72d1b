"""The checks of `foveate doctor`: system libraries, models, the data directory, monitors and cameras."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from itertools import islice
from typing import NamedTuple

from ..core.directories import DATA_DIRECTORY
from ..core.errors import FoveateError
from ..core.system_libraries import find_missing_libraries

CAMERA_FRAME_COUNT = 20  # the first half is discarded, while auto-exposure converges
MAX_BLACK_LEVEL = 20
MIN_SCREEN_HEIGHT_MM = 80
MAX_ASPECT_ERROR = 0.05
PROBE_TIMEOUT_S = 60
_PERMISSION_REMEDY = {
    "darwin": "allow your terminal under System Settings, Privacy & Security, Camera",
    "win32": "allow desktop apps under Settings, Privacy & security, Camera",
}.get(sys.platform, "join the group that owns /dev/video0 (usually video), and log in again")
_CAMERA_EFFECTS = {"darwin": "Center Stage", "win32": "automatic framing and eye contact in Studio Effects"}


class Finding(NamedTuple):
    subject: str
    details: str
    remedy: str = ""  # empty if the check passed


def run_checks() -> Iterator[Finding]:
    """The checks are independent, and an exception in one becomes a finding."""
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "System libraries": check_libraries,
        "OpenCV": check_opencv,
        "Gaze model": check_gaze_model,
        "Pupil model": check_pupil_model,
        "Data directory": check_data_directory,
        "Screens": check_screens,
        "Cameras": check_cameras,
    }
    for subject, check in checks.items():
        try:
            yield from check()
        except Exception as error:
            yield Finding(subject, str(error), "install any system library named above, or else install Foveate again")


def check_libraries() -> Iterator[Finding]:
    missing_libraries = find_missing_libraries()
    remedy = (
        f"on Debian or Ubuntu, sudo apt-get install {' '.join(missing_libraries.values())}" if missing_libraries else ""
    )
    yield Finding(
        "System libraries", f"missing: {', '.join(missing_libraries)}" if missing_libraries else "all installed", remedy
    )


def check_opencv() -> Iterator[Finding]:
    package_names = sorted({package.name for package in metadata.distributions() if package.name.startswith("opencv")})
    remedy = f"pip uninstall {' '.join(package_names)}, then pip install opencv-contrib-python-headless"
    yield Finding("OpenCV", ", ".join(package_names), remedy if len(package_names) > 1 else "")


def check_gaze_model() -> Iterator[Finding]:
    from ..capture.simulated import SimulatedParticipant
    from ..tracking.tracker import Tracker

    tracker = Tracker((480, 270))
    if not tracker.process(SimulatedParticipant(tracker.screen).render_image(0), 0).valid:
        raise FoveateError("finds no gaze in the simulated participant")
    yield Finding("Gaze model", f"{tracker.setup.model} tracks the simulated participant")


def check_pupil_model() -> Iterator[Finding]:
    from ..events.reading import open_recording
    from ..events.sample_recording import SAMPLE_RECORDING_PATH
    from ..events.tracker import PupilTracker
    from ..events.windows import Windowing

    samples = list(islice(PupilTracker(None).track_recording(open_recording(SAMPLE_RECORDING_PATH), Windowing()), 100))
    if not any(sample.x > 0 for sample in samples):
        raise FoveateError("finds no pupil in the simulated eye")
    yield Finding("Pupil model", "tracks the simulated eye")


def check_data_directory() -> Iterator[Finding]:
    existing_ancestor = next(path for path in (DATA_DIRECTORY, *DATA_DIRECTORY.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing_ancestor).close()
    except OSError as error:
        remedy = f"make {existing_ancestor} a writable directory, or profiles and settings cannot be saved"
        yield Finding("Data directory", f"{DATA_DIRECTORY}: {error.strerror}", remedy)
    else:
        yield Finding("Data directory", str(DATA_DIRECTORY))


def check_screens() -> Iterator[Finding]:
    """Runs in a subprocess, because Qt aborts a process that cannot open a display."""
    command = [sys.executable, "-P", "-m", "foveate.ui.main.screen_probe"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PROBE_TIMEOUT_S, check=False)
    if result.returncode:
        remedy = "use a desktop, and install any library named above; `foveate track` and `record` need no display"
        yield Finding("Screens", "Qt cannot open a display", remedy)
    for screen in json.loads(result.stdout.splitlines()[-1]) if not result.returncode else ():
        details = "{name}: {px[0]}x{px[1]} pixels at scale {scale:g}, {mm[0]:.0f}x{mm[1]:.0f} mm".format(**screen)
        (width_px, height_px), (width_mm, height_mm) = screen["px"], screen["mm"]
        is_plausible = height_mm > MIN_SCREEN_HEIGHT_MM and math.isclose(
            width_mm / height_mm, width_px / height_px, rel_tol=MAX_ASPECT_ERROR
        )
        yield Finding("Screen", details, "" if is_plausible else "its size is misreported; measure it under Guide")


def check_cameras() -> Iterator[Finding]:
    from ..application.advice import MIN_FRAME_RATE_HZ
    from ..capture.camera import list_cameras

    cameras = list_cameras()
    if not cameras:
        yield Finding("Cameras", "none found", f"plug one in, or {_PERMISSION_REMEDY}; `foveate demo` needs none")
    for camera in cameras:
        try:
            camera.request_permission()
            with closing(camera.stream_frames()) as stream:
                frames = list(islice(stream, CAMERA_FRAME_COUNT // 2, CAMERA_FRAME_COUNT))
        except FoveateError as error:
            yield Finding("Camera", str(error), f"close other programs that use it, or {_PERMISSION_REMEDY}")
            continue
        rate_hz = (len(frames) - 1) / (frames[-1].time_s - frames[0].time_s)
        image = frames[-1].image_bgr
        remedy = ""
        if image.max() < MAX_BLACK_LEVEL:
            remedy = "its image is black; open its shutter"
        elif rate_hz < MIN_FRAME_RATE_HZ:
            remedy = "add light: a camera lowers its frame rate in a dim room"
        yield Finding("Camera", f"{camera.camera}: {image.shape[1]}x{image.shape[0]}, {rate_hz:.0f} Hz", remedy)
    if cameras and (effects := _CAMERA_EFFECTS.get(sys.platform)):
        yield Finding("Camera effects", f"cannot be detected; turn off {effects}, which alter the image")
