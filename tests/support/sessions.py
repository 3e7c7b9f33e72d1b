"""Generated sessions."""

import numpy as np
import pytest

from foveate.capture.simulated import SimulatedParticipant
from foveate.core.clock import SimulatedClock
from foveate.targets.tasks import PointsTask, load_built_in_task

DEFAULT_HEADER_FIELDS = {
    "software": "Foveate",
    "screen_mm": (480, 270),
    "screen_px": (1920, 1080),
    "screen_px_assumed": False,
    "monitor": "",
    "camera": "",
    "simulated": True,
    "model": "",
    "profile": None,
    "calibrator": None,
    "validation": None,
}


@pytest.fixture(scope="session")
def scanpath():
    """A factory of seeded scanpaths: functions from times to screen points, with fixations of 0.15 to 0.6 s."""

    def make_scanpath(seed, duration_s=60):
        rng = np.random.default_rng(seed)
        end_times_s = rng.uniform(0.15, 0.6, int(duration_s * 7) + 50).cumsum() - 5
        points = rng.uniform(0.1, 0.9, (len(end_times_s) + 1, 2))
        return lambda time_s: points[np.searchsorted(end_times_s, time_s)]

    return make_scanpath


@pytest.fixture
def write_session(tmp_path):
    """Writes a session with known gaze. The eyes are 600 mm from a 480x270 mm screen."""
    from foveate import GazeSample, open_session
    from foveate.gaze.reason import Reason
    from foveate.recording.writer import build_gaze_row
    from foveate.session.directory import SessionDirectory
    from foveate.session.file_names import GAZE
    from foveate.session.schema import Event, SessionHeader

    def make_sample(time_s, x, y):
        if np.isnan(x):
            return GazeSample(time_s, reason=Reason.NO_FACE)
        return GazeSample(time_s, x, y, True, None, 0 <= x <= 1 and 0 <= y <= 1, x, y, head_z_mm=600.0)

    def write_files(time_s, gaze, events=(), participant="P01", name="session", **header_fields):
        directory = SessionDirectory(tmp_path / name)
        directory.write_header(SessionHeader(participant=participant, **DEFAULT_HEADER_FIELDS | header_fields))
        for index, row in enumerate(np.column_stack([time_s, gaze]).tolist()):
            directory.add_row(GAZE, build_gaze_row(index, make_sample(*row), 0, None))
        for event in (*events, {"time_s": time_s[-1], "kind": "end", "name": "finished"}):
            directory.add_event(Event(**event))
        directory.close()
        return open_session(directory.path)

    return write_files


@pytest.fixture(scope="session")
def image_directory(tmp_path_factory):
    from PIL import Image

    directory = tmp_path_factory.mktemp("images")
    Image.new("RGB", (400, 400), (200, 30, 30)).save(directory / "2 &lt;é.png")
    Image.new("RGB", (640, 360), (30, 30, 200)).save(directory / "10.JPG")
    (directory / "notes.txt").write_text("not an image")
    return directory


@pytest.fixture(scope="session")
def recorded_session(tmp_path_factory, image_directory, screen):
    """A session of every block type, with video, from a simulated participant whose gaze is biased by 5 cm."""
    from foveate import Recorder, open_session
    from foveate.recording.protocol import DriftCheck, FreeViewing, Images, Tasks

    calibration_task = load_built_in_task("nine-points").model_copy(update={"dwell_s": 1.3})
    points = ((0.3, 0.3), (0.7, 0.35), (0.6, 0.75))
    validation_task = PointsTask(
        kind="points", title="Accuracy check", purpose="validation", dwell_s=1.5, points=points
    )
    path = tmp_path_factory.mktemp("étude 視線") / "session"
    source = SimulatedParticipant(screen, (40, -30), clock=SimulatedClock(), frame_rate_hz=15)
    with Recorder(path, source=source, screen_mm=(480, 270), participant="=1+1 <script>../x", video=True) as recorder:
        recorder.run(Tasks(calibration_task, validation_task), DriftCheck(top_up=True))
        recorder.run(Images(image_directory, 1.2), DriftCheck())
        for text in ("=1+1", "<script>alert(1)</script>", "../x", 'two\nlines, "quoted"\tand é'):
            recorder.mark(text)
        recorder.run(FreeViewing(2))
    return open_session(path)
