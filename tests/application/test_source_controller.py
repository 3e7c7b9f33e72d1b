from dataclasses import dataclass

import pytest

from foveate.application import source_controller
from foveate.application.app_controller import Step
from foveate.application.source_controller import SourceStatus
from foveate.capture.camera import Camera
from foveate.capture.camera_preferences import load_camera_preferences
from foveate.core.errors import FoveateError
from support.window import FastParticipant


@pytest.fixture
def connected(screen, monkeypatch):
    """The set of connected camera names."""
    camera_names = set()

    @dataclass(frozen=True)
    class FakeCamera(Camera):
        def stream_frames(self):
            for frame in FastParticipant(screen).stream_frames():
                if self.camera not in camera_names:
                    raise FoveateError(f"{self.camera}: is not connected")
                yield frame

    def list_cameras():
        return [
            FakeCamera(name, index, FastParticipant(screen).clock) for index, name in enumerate(sorted(camera_names))
        ]

    monkeypatch.setattr(source_controller, "list_cameras", list_cameras)
    monkeypatch.setattr(source_controller, "RETRY_INTERVAL_S", 0.01)
    return camera_names


def test_an_unplugged_camera_is_retried_and_never_replaced_by_another(open_app, connected, wait_until):
    app = open_app(start_demo=False)
    sources = app.sources
    sources.select_default_camera()
    wait_until(lambda: sources.status is SourceStatus.NO_CAMERA)
    assert app.next_step is Step.SET_UP
    connected.add("Desk")
    wait_until(lambda: sources.status is SourceStatus.TRACKING)
    sources.set_mirrored(True)
    wait_until(lambda: sources.status is SourceStatus.TRACKING and load_camera_preferences().mirrored == ["Desk"])

    connected.symmetric_difference_update({"Desk", "Bedroom"})
    wait_until(lambda: [camera.camera for camera in sources.cameras] == ["Bedroom"])
    assert (sources.status, sources.error_message) == (SourceStatus.STOPPED, "Desk: is not connected")
    assert app.tracking.source is None
    connected.add("Desk")
    wait_until(lambda: sources.status is SourceStatus.TRACKING)
    assert (app.tracking.source.camera, app.tracking.source.index, app.tracking.source.mirrored) == ("Desk", 1, True)


def test_a_corrupt_video_is_reported_and_the_current_source_continues(app, wait_until, tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"not a video")
    errors = []
    app.sources.failed.connect(errors.append)
    app.sources.open_video(tmp_path / "a.mp4")
    wait_until(lambda: errors)
    assert "a.mp4" in errors[0]
    assert app.tracking.is_simulated and app.tracking.is_tracking


def test_the_camera_saved_by_release_0_1_remains_the_default(open_app, tmp_path):
    (tmp_path / "settings.ini").write_text("[General]\ncamera=Desk Cam\n")
    open_app(start_demo=False)
    assert load_camera_preferences().preferred == "Desk Cam"
