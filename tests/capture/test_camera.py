"""Cameras, with OpenCV's VideoCapture, the device enumeration and AVFoundation replaced by fakes."""

import sys
import threading
import time
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from foveate.capture import camera, camera_preferences
from foveate.capture.camera_permission import AuthorizationStatus
from foveate.capture.feed import Feed
from foveate.capture.selection import select_source
from foveate.core.clock import SimulatedClock
from foveate.core.errors import FoveateError

WINDOWS_BACKENDS = (cv2.CAP_MSMF, cv2.CAP_DSHOW)


class FakeCapture:
    """Delivers `frame_count` images whose first column contains the 1-based frame number."""

    def __init__(self):
        self.is_open = True
        self.frame_count = 5
        self.empty_frame_numbers = ()
        self.get_timestamp_ms = lambda: 0
        self.settings = {}
        self.grabbed_count = 0
        self.is_released = False
        self.exhausted = threading.Event()

    def isOpened(self):
        return self.is_open

    def set(self, property_id, value):
        self.settings[property_id] = value

    def get(self, property_id):
        assert property_id == cv2.CAP_PROP_POS_MSEC
        return self.get_timestamp_ms()

    def grab(self):
        if self.grabbed_count == self.frame_count:
            self.exhausted.set()
            return False
        self.grabbed_count += 1
        return True

    def retrieve(self):
        if self.grabbed_count in self.empty_frame_numbers:
            cv2.imdecode(np.empty(0, np.uint8), cv2.IMREAD_COLOR)  # raises, as in OpenCV's V4L2 backend
        image = np.zeros((4, 4, 3), np.uint8)
        image[:, 0] = self.grabbed_count
        return True, image

    def release(self):
        self.is_released = True


@pytest.fixture
def system(monkeypatch, tmp_path):
    """`devices` maps an index to a name and a path, `captures` maps a backend to its fake, `opened` logs open calls."""
    state = SimpleNamespace(
        devices={4: ("Desk Cam", "c"), 0: ("Integrated Camera", "a"), 2: ("Desk Cam", "b")},
        captures={backend: FakeCapture() for backend in (*WINDOWS_BACKENDS, cv2.CAP_V4L2, cv2.CAP_AVFOUNDATION)},
        opened=[],
    )
    state.capture = state.captures[cv2.CAP_V4L2]

    def open_capture(index, backend):
        state.opened.append((index, backend))
        return state.captures[backend]

    def enumerate_cameras(backend):
        return [
            SimpleNamespace(index=index, name=name, path=f"{path}#{{{backend}}}")
            for index, (name, path) in state.devices.items()
            if "OBS" not in name or backend != cv2.CAP_MSMF
        ]

    monkeypatch.setattr(cv2, "VideoCapture", open_capture)
    monkeypatch.setattr(camera, "enumerate_cameras", enumerate_cameras)
    monkeypatch.setattr(camera, "BACKENDS", (cv2.CAP_V4L2,))
    monkeypatch.setattr(camera_preferences, "PREFERENCES_PATH", tmp_path / "cameras.json")
    return state


def find_simulated_camera(name):
    return replace(camera.find_camera(name), clock=SimulatedClock(100))


def list_camera_names():
    return [source.camera for source in camera.list_cameras()]


def test_cameras_are_found_by_name(system):
    assert list_camera_names() == ["Integrated Camera", "Desk Cam", "Desk Cam (2)"]
    assert [camera.find_camera(name).index for name in ("integrated", "desk cam", "Desk Cam (2)")] == [0, 2, 4]


@pytest.mark.parametrize(("name", "cause"), [("desk", "more than one"), ("Other", "no such camera")])
def test_an_ambiguous_or_unknown_name_lists_the_cameras(system, name, cause):
    with pytest.raises(FoveateError, match=f"{cause}.*Integrated Camera"):
        camera.find_camera(name)


def test_a_short_number_is_an_index_and_not_part_of_a_name(system, screen):
    system.devices = {0: ("Integrated Camera", "a"), 1: ("HD Pro Webcam C920", "b")}
    assert [select_source(name, screen).index for name in ("0", "1", "920")] == [0, 1, 1]
    with pytest.raises(FoveateError, match="2: no such camera"):
        select_source("2", screen)


@pytest.mark.parametrize(
    "name", ["Sam's iPhone Camera", "OBS Virtual Camera", "Integrated IR Camera", "Integrated Camera: Integrated I"]
)
def test_secondary_cameras_rank_last_unless_preferred(system, screen, name):
    system.devices = {0: (name, "a"), 1: ("Integrated Camera: Integrated C", "b")}
    assert select_source(None, screen).index == 1
    camera.remember_camera(camera.find_camera("0"))
    assert select_source(None, screen).index == 0


def test_the_mirror_setting_flips_frames_and_is_persisted_per_camera(system):
    camera.remember_camera(replace(camera.find_camera("integrated"), mirrored=True))
    camera.remember_camera(camera.find_camera("Desk Cam"))
    assert [source.mirrored for source in camera.list_cameras()] == [False, True, False]
    assert next(camera.find_camera("integrated").stream_frames()).image_bgr[0, :, 0].tolist() == [0, 0, 0, 1]


def test_invalid_preferences_are_ignored(system):
    camera_preferences.PREFERENCES_PATH.write_text("[")
    assert list_camera_names()[0] == "Integrated Camera"


def test_frames_are_compressed_and_timestamped_and_end_in_an_error_when_unplugged(system):
    frames = []
    with pytest.raises(FoveateError, match=r"Integrated Camera: .*unplugged"):
        frames.extend(find_simulated_camera("integrated").stream_frames())
    assert system.capture.settings[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert len(frames) == 5
    assert np.all(np.diff([frame.time_s for frame in frames]) > 0)
    assert system.capture.is_released


@pytest.mark.parametrize("failure", [{"is_open": False}, {"frame_count": 0}])
def test_a_camera_without_frames_is_reported_as_busy(system, failure):
    vars(system.capture).update(failure)
    with pytest.raises(FoveateError, match=r"busy.*another program"):
        next(find_simulated_camera("integrated").stream_frames())
    assert system.capture.is_released


def test_an_empty_mjpeg_buffer_is_skipped(system):
    system.capture.empty_frame_numbers = (1, 3)
    frames = islice(find_simulated_camera("integrated").stream_frames(), 3)
    assert [frame.image_bgr[0, 0, 0] for frame in frames] == [2, 4, 5]


@pytest.mark.parametrize(("timestamp_s", "expected_s"), [(499.96, 99.96), (0, 100), (1.8e9, 100)])
def test_the_capture_time_of_the_driver_is_used_if_it_is_plausible(system, monkeypatch, timestamp_s, expected_s):
    monkeypatch.setattr(camera, "time", SimpleNamespace(monotonic=lambda: 500))
    system.capture.get_timestamp_ms = lambda: 1000 * timestamp_s
    assert next(find_simulated_camera("integrated").stream_frames()).time_s == pytest.approx(expected_s)


def test_directshow_is_tried_when_media_foundation_returns_no_frames(system, monkeypatch):
    monkeypatch.setattr(camera, "BACKENDS", WINDOWS_BACKENDS)
    system.captures[cv2.CAP_MSMF].frame_count = 0
    system.devices[5] = ("OBS Virtual Camera", "d")
    assert list_camera_names() == ["Integrated Camera", "Desk Cam", "Desk Cam (2)", "OBS Virtual Camera"]
    next(find_simulated_camera("Desk Cam (2)").stream_frames())
    next(find_simulated_camera("OBS").stream_frames())
    assert system.opened == [(4, cv2.CAP_MSMF), (4, cv2.CAP_DSHOW), (5, cv2.CAP_DSHOW)]
    assert system.captures[cv2.CAP_MSMF].is_released


def test_the_index_is_looked_up_on_opening_and_never_opens_another_camera(system, monkeypatch):
    monkeypatch.setattr(camera, "BACKENDS", WINDOWS_BACKENDS)
    integrated_camera, first_desk_camera, second_desk_camera = camera.list_cameras()
    system.devices = {0: ("New Cam", "d"), 1: ("Integrated Camera", "another port"), 2: ("Desk Cam", "c")}
    next(integrated_camera.stream_frames())
    next(second_desk_camera.stream_frames())
    with pytest.raises(FoveateError, match="Desk Cam: is not connected"):
        next(first_desk_camera.stream_frames())
    assert [index for index, _ in system.opened] == [1, 2]


@pytest.mark.parametrize("answer", list(AuthorizationStatus))
def test_macos_waits_for_the_permission_prompt(system, monkeypatch, answer):
    monkeypatch.setattr(camera, "BACKENDS", (cv2.CAP_AVFOUNDATION,))
    source = find_simulated_camera("integrated")
    prompts = []
    device_class = SimpleNamespace(
        authorizationStatusForMediaType_=lambda _: int(answer) if prompts and source.clock.now_s() > 130 else 0,
        requestAccessForMediaType_completionHandler_=lambda media_type, _: prompts.append(media_type),
    )
    monkeypatch.setitem(sys.modules, "AVFoundation", SimpleNamespace(AVCaptureDevice=device_class, AVMediaTypeVideo=7))
    if answer is AuthorizationStatus.AUTHORIZED:
        assert next(source.stream_frames()).time_s > 130
    else:
        with pytest.raises(FoveateError, match="access was not granted"):
            next(source.stream_frames())
        assert not system.opened
    assert prompts == [7]


def test_a_slow_reader_gets_the_newest_frame_once_and_then_the_error(system, monkeypatch):
    monkeypatch.setattr(camera, "FRAME_TIMEOUT_S", 0.2)
    system.capture.get_timestamp_ms = lambda: 1000 * time.monotonic()
    feed = Feed(camera.find_camera("integrated"))
    assert system.capture.exhausted.wait(10)
    frames = iter(feed)
    newest_frame = next(frames)
    assert (newest_frame.image_bgr[0, 0, 0], newest_frame.dropped) == (5, 4)
    with pytest.raises(FoveateError, match="unplugged"):
        next(frames)
