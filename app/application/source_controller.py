"""Selects the frame source, and retries a camera that is missing, busy or denied until it opens."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from ..capture.camera import Camera, list_cameras, remember_camera
from ..capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
from ..capture.source import FrameSource
from ..capture.video import VideoFile
from ..core.screen import Screen
from .dispatch import BackgroundTask
from .signals import Signal
from .tracking_controller import TrackingController

RETRY_INTERVAL_S = 2.5


class SourceStatus(Enum):
    STARTING = auto()
    TRACKING = auto()
    NO_CAMERA = auto()
    STOPPED = auto()  # see `error_message`


class SourceController:
    def __init__(self, tracking: TrackingController, screen: Screen, monitor: str) -> None:
        self.changed = Signal[()]()
        self.failed = Signal[str]()  # a selection was rejected, and the current source continues
        self.cameras: list[Camera] = []
        self.source: FrameSource | None = None  # also while it is being retried
        self.status = SourceStatus.STARTING
        self.error_message = ""
        self.screen = screen
        self._monitor = monitor
        self._tracking = tracking
        self._pending_task: BackgroundTask | None = None
        tracking.started.connect(lambda: self._set_status(SourceStatus.TRACKING))
        tracking.stopping.connect(self._handle_stop)

    @property
    def is_mirrored(self) -> bool | None:
        """None if the source has no such setting."""
        return self.source.mirrored if isinstance(self.source, Camera | VideoFile) else None

    def select_source(self, source: FrameSource) -> None:
        self._cancel_pending_task()
        self.source = source
        self._tracking.start(source, self.screen, self._monitor)
        self._set_status(SourceStatus.STARTING)

    def select_camera(self, camera: Camera) -> None:
        """Also makes `camera` the default of later runs and of the commands."""
        self.select_source(camera)
        BackgroundTask(self._tracking.dispatcher, lambda _: remember_camera(camera), self.failed.emit)

    def select_default_camera(self) -> None:
        """Start the highest-ranked camera, as soon as there is one."""
        self._search_for_camera(delay_s=0)

    def select_demo(self) -> None:
        self.select_source(SimulatedParticipant(self.screen, DEMO_BIAS_MM))

    def open_video(self, path: Path, mirrored: bool = False) -> None:
        clock = self._tracking.clock

        def open_file(task: BackgroundTask) -> None:
            task.post(self.select_source, VideoFile(path, clock=clock, mirrored=mirrored))

        BackgroundTask(self._tracking.dispatcher, open_file, self.failed.emit)

    def set_mirrored(self, mirrored: bool) -> None:
        if isinstance(self.source, Camera):
            self.select_camera(replace(self.source, mirrored=mirrored))
        elif isinstance(self.source, VideoFile):
            self.open_video(self.source.path, mirrored)

    def set_screen(self, screen: Screen, monitor: str) -> None:
        self.screen = screen
        self._monitor = monitor
        if self._tracking.source:
            self.select_source(self._tracking.source)

    def refresh_cameras(self) -> None:
        BackgroundTask(
            self._tracking.dispatcher, lambda task: task.post(self._set_cameras, list_cameras()), self.failed.emit
        )

    def close(self) -> None:
        self._cancel_pending_task()

    def _handle_stop(self, error_message: str) -> None:
        if error_message and isinstance(self.source, Camera):
            self._search_for_camera(RETRY_INTERVAL_S)
        self.error_message = error_message
        self._set_status(SourceStatus.STOPPED if error_message else SourceStatus.STARTING)

    def _search_for_camera(self, delay_s: float) -> None:
        def enumerate_after_delay(task: BackgroundTask) -> None:
            if not task.cancelled.wait(delay_s):
                task.post(self._retry_camera, list_cameras())

        self._start_pending_task(enumerate_after_delay)

    def _retry_camera(self, cameras: list[Camera]) -> None:
        """Never switches to another camera than the selected one, which could film someone who does not expect it."""
        self._set_cameras(cameras)
        selected_camera = self.source if isinstance(self.source, Camera) else None
        camera = next(
            (camera for camera in cameras if selected_camera is None or camera.camera == selected_camera.camera), None
        )
        if camera is None:
            self._search_for_camera(RETRY_INTERVAL_S)
            if selected_camera is None:
                self._set_status(SourceStatus.NO_CAMERA)
        elif selected_camera is None:
            self.select_source(camera)
        else:  # `status` keeps showing the error until a frame arrives
            self.source = replace(camera, mirrored=selected_camera.mirrored)
            self._tracking.start(self.source, self.screen, self._monitor)

    def _start_pending_task(self, work: Callable[[BackgroundTask], None]) -> None:
        self._cancel_pending_task()
        self._pending_task = BackgroundTask(self._tracking.dispatcher, work, self.failed.emit)

    def _cancel_pending_task(self) -> None:
        if self._pending_task:
            self._pending_task.cancel()

    def _set_cameras(self, cameras: list[Camera]) -> None:
        if cameras != self.cameras:
            self.cameras = cameras
            self.changed.emit()

    def _set_status(self, status: SourceStatus) -> None:
        self.status = status
        self.changed.emit()
