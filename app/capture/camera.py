"""Cameras. They are identified by name and device path, because an index changes when another camera is connected."""

import math
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from ..core.arrays import Array
from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.errors import FoveateError
from .camera_permission import request_macos_permission, wait_for_macos_permission
from .camera_preferences import CameraPreferences, load_camera_preferences, save_camera_preferences
from .source import Frame

REQUESTED_FRAME_PX = (1280, 720)  # the driver selects the nearest supported size
REQUESTED_FRAME_RATE_HZ = 30
FRAME_TIMEOUT_S = 2.0  # some cameras deliver no frame while they initialize
MAX_DRIVER_LATENCY_S = 0.5  # an older driver timestamp is assumed to be on another clock
# In order of preference. Some Windows cameras, and most virtual ones, support only DirectShow.
BACKENDS = {"win32": (cv2.CAP_MSMF, cv2.CAP_DSHOW), "darwin": (cv2.CAP_AVFOUNDATION,)}.get(
    sys.platform, (cv2.CAP_V4L2,)
)
_MJPEG_FOURCC = cv2.VideoWriter.fourcc(*"MJPG")
# Phone, virtual and infrared cameras. V4L2 truncates "Integrated IR Camera" to "Integrated I".
_SECONDARY_CAMERA_NAME = re.compile(
    r"\b(i?phone|ipad|android|pixel|continuity|desk view|camo|obs|broadcast|dummy|ir|infrared|depth)\b"
    r"|virtual|loopback|droidcam|epoccam|iriun|ivcam|manycam|mmhmm|snap camera|xsplit|: integrated i$",
    re.IGNORECASE,
)


class _Device(NamedTuple):
    device_index: int
    model_name: str
    path: str


@dataclass(frozen=True)
class Camera:
    """A camera as a frame source. `mirrored` states that the driver mirrors its images, which are flipped back."""

    camera: str  # the name, with a numeric suffix for further cameras of one model
    index: int  # at enumeration; with a `path`, the index is looked up again on opening
    clock: Clock = SYSTEM_CLOCK
    path: str = ""
    mirrored: bool = False
    is_only_of_model: bool = False  # if so, it is also recognized by name after a move to another port

    def stream_frames(self) -> Generator[Frame]:
        if cv2.CAP_AVFOUNDATION in BACKENDS:
            wait_for_macos_permission(self.camera, self.clock)
        is_connected = False
        for backend in BACKENDS:
            if (index := self._find_index(backend)) is None:
                continue
            is_connected = True
            capture = cv2.VideoCapture(index, backend)
            try:
                has_delivered = capture.isOpened() and (yield from self._capture_frames(capture, backend))
            finally:
                capture.release()
            if has_delivered:
                raise FoveateError(f"{self.camera}: stopped delivering frames; it may have been unplugged")
        if not is_connected:
            raise FoveateError(f"{self.camera}: is not connected; it may have been unplugged")
        # Media Foundation opens a busy camera, and fails only at the first frame.
        raise FoveateError(f"{self.camera}: is busy or access is denied; another program may be using it")

    def request_permission(self) -> None:
        """Show macOS's permission prompt early, without waiting for the answer. `stream_frames` waits for it."""
        if cv2.CAP_AVFOUNDATION in BACKENDS:
            request_macos_permission()

    def _find_index(self, backend: int) -> int | None:
        if not self.path:
            return self.index
        candidates = [device for device in _enumerate_devices(backend) if self._has_model_name(device.model_name)]
        if len(candidates) == 1 and self.is_only_of_model:
            return candidates[0].device_index
        indices = [device.device_index for device in candidates if device.path == self.path]
        return self.index if self.index in indices else next(iter(indices), None)  # V4L2 nodes can have the same port

    def _has_model_name(self, model_name: str) -> bool:
        return re.fullmatch(rf"{re.escape(model_name)}( \(\d+\))?", self.camera) is not None

    def _capture_frames(self, capture: cv2.VideoCapture, backend: int) -> Generator[Frame, None, bool]:
        """Yield frames until none arrives for `FRAME_TIMEOUT_S`, and return whether there was any."""
        settings = [
            (cv2.CAP_PROP_FRAME_WIDTH, REQUESTED_FRAME_PX[0]),
            (cv2.CAP_PROP_FRAME_HEIGHT, REQUESTED_FRAME_PX[1]),
            (cv2.CAP_PROP_FPS, REQUESTED_FRAME_RATE_HZ),
        ]
        # USB 2 cannot carry uncompressed 720p at 30 Hz. DirectShow resets the format when another property is set.
        settings.insert(len(settings) if backend == cv2.CAP_DSHOW else 0, (cv2.CAP_PROP_FOURCC, _MJPEG_FOURCC))
        for property_id, value in settings:
            capture.set(property_id, value)
        time_s = -math.inf
        deadline_s = self.clock.now_s() + FRAME_TIMEOUT_S
        while self.clock.now_s() < deadline_s:
            if (timestamped_image := self._read_image(capture, backend)) is None:
                self.clock.sleep(1 / REQUESTED_FRAME_RATE_HZ)
                continue
            image_bgr, capture_time_s = timestamped_image
            time_s = max(capture_time_s, time_s + 1e-4)
            yield Frame(cv2.flip(image_bgr, 1) if self.mirrored else image_bgr, time_s)
            deadline_s = self.clock.now_s() + FRAME_TIMEOUT_S
        return time_s > -math.inf

    def _read_image(self, capture: cv2.VideoCapture, backend: int) -> tuple[Array, float] | None:
        """Return the next image and its capture time, or None if there is none or it cannot be decoded."""
        try:
            if not capture.grab():
                return None
            time_s = self.clock.now_s()
            if backend == cv2.CAP_V4L2:  # the driver timestamps each buffer on CLOCK_MONOTONIC
                latency_s = time.monotonic() - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time_s -= latency_s if 0 <= latency_s < MAX_DRIVER_LATENCY_S else 0
            is_decoded, image_bgr = capture.retrieve()
        except cv2.error:  # raised for an empty MJPEG buffer
            return None
        return (image_bgr, time_s) if is_decoded and image_bgr is not None and image_bgr.size else None


def list_cameras() -> list[Camera]:
    """Return the connected cameras: the preferred one first, and phone, virtual and infrared cameras last.

    Cameras of one model are named "Name", "Name (2)" and so on.
    """
    devices: list[_Device] = []
    for backend in BACKENDS:
        listed_names = {device.model_name for device in devices}
        devices += [device for device in _enumerate_devices(backend) if device.model_name not in listed_names]
    preferences = load_camera_preferences()
    model_counts = Counter(device.model_name for device in devices)
    ordinals = Counter[str]()
    cameras = []
    for index, model_name, path in devices:
        ordinals[model_name] += 1
        name = model_name if ordinals[model_name] == 1 else f"{model_name} ({ordinals[model_name]})"
        is_only_of_model = model_counts[model_name] == 1
        cameras.append(Camera(name, index, SYSTEM_CLOCK, path, name in preferences.mirrored, is_only_of_model))
    return sorted(
        cameras,
        key=lambda camera: (camera.camera != preferences.preferred, bool(_SECONDARY_CAMERA_NAME.search(camera.camera))),
    )


def find_camera(name: str) -> Camera:
    """Return the camera with this name or index, or the only one whose name contains `name`, ignoring case."""
    cameras = list_cameras()
    query = name.casefold()
    matches = [camera for camera in cameras if camera.camera.casefold() == query]
    if not matches and re.fullmatch(r"[0-9]{1,2}", query):
        matches = [camera for camera in cameras if camera.index == int(query)]
    elif not matches:
        matches = [camera for camera in cameras if query in camera.camera.casefold()]
    if len(matches) != 1:
        cause = "more than one camera matches" if matches else "no such camera"
        connected_names = ", ".join(f"{camera.camera} (index {camera.index})" for camera in cameras)
        raise FoveateError(f"{name}: {cause}; connected: {connected_names or 'none'}")
    return matches[0]


def remember_camera(camera: Camera) -> None:
    """Store `camera` as the default camera, together with its mirror setting."""
    preferences = load_camera_preferences()
    mirrored_names = set(preferences.mirrored) - {camera.camera} | ({camera.camera} if camera.mirrored else set())
    updated_preferences = CameraPreferences(preferred=camera.camera, mirrored=sorted(mirrored_names))
    if updated_preferences != preferences:
        save_camera_preferences(updated_preferences)


def _enumerate_devices(backend: int) -> list[_Device]:
    devices = []
    for camera_info in enumerate_cameras(backend):
        if backend == cv2.CAP_V4L2:  # /dev/videoN is as unstable as the index, unlike the port in sysfs
            path = os.path.realpath(f"/sys/class/video4linux/video{camera_info.index}/device")
        else:  # Windows appends an interface GUID that differs between the backends
            path = (camera_info.path or camera_info.name).casefold().partition("#{")[0]
        devices.append(_Device(camera_info.index, camera_info.name, path))
    return sorted(devices)
