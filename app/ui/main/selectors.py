"""Combo boxes for the source, the monitor and the profile."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ...application.app_controller import AppController
from ...application.source_controller import SourceController
from ...capture.camera import Camera
from ...capture.simulated import SimulatedParticipant
from ...capture.source import FrameSource
from ...capture.video import VideoFile
from ..common.monitors import MonitorSelection
from ..common.widgets import CompactComboBox

_VIDEO_FILTER = "Videos (*.mp4 *.m4v *.mov *.mkv *.avi *.webm);;All files (*)"


def choose_video(parent: QWidget, sources: SourceController) -> None:
    file_name, _ = QFileDialog.getOpenFileName(parent, "Open a video", "", _VIDEO_FILTER)
    if file_name:
        sources.open_video(Path(file_name))


def describe_source(source: FrameSource) -> str:
    return source.path.name if isinstance(source, VideoFile) else source.camera


class SourceSelector(CompactComboBox):
    def __init__(self, sources: SourceController) -> None:
        super().__init__("Source", "No camera")
        self._sources = sources
        self.activated.connect(self._select_item)
        sources.changed.connect(self._show_sources)
        self._show_sources()

    def showPopup(self) -> None:
        self._sources.refresh_cameras()
        super().showPopup()

    def _show_sources(self) -> None:
        """The items are the cameras, the demo, the file dialog, and the current source if it is none of those."""
        source = self._sources.source
        self._cameras = self._sources.cameras
        titles = [*(camera.camera for camera in self._cameras), SimulatedParticipant.camera, "Open a video…"]
        index = -1
        if isinstance(source, SimulatedParticipant):
            index = len(self._cameras)
        elif isinstance(source, Camera) and source.camera in titles[: len(self._cameras)]:
            index = titles.index(source.camera)
        elif source:
            index = len(titles)
            titles.append(describe_source(source))
        self.set_items(titles, index)

    def _select_item(self, index: int) -> None:
        if index < len(self._cameras):
            self._sources.select_camera(self._cameras[index])
        elif index == len(self._cameras):
            self._sources.select_demo()
        elif index == len(self._cameras) + 1:
            self._show_sources()
            choose_video(self, self._sources)


class MonitorSelector(CompactComboBox):
    def __init__(self, monitors: MonitorSelection) -> None:
        super().__init__("Monitor")
        self._monitors = monitors
        self.activated.connect(monitors.select_monitor)
        monitors.list_changed.connect(self._show_monitors)
        self._show_monitors()

    def _show_monitors(self) -> None:
        monitors = self._monitors.monitors
        self.set_items([monitor.title for monitor in monitors], monitors.index(self._monitors.current))


class ProfileSelector(CompactComboBox):
    def __init__(self, controller: AppController) -> None:
        super().__init__("Profile", "Not saved")
        self._controller = controller
        self.activated.connect(self._select_item)
        controller.changed.connect(self._show_profiles)
        self._show_profiles()

    def showPopup(self) -> None:
        self._controller.profiles.refresh_entries()
        super().showPopup()

    def _show_profiles(self) -> None:
        profile = self._controller.tracking.profile
        self._entries = self._controller.profiles.entries
        names = [entry.name for entry in self._entries]
        index = 0 if profile is None else 1 + names.index(profile.name) if profile.name in names else -1
        self.set_items(["No calibration", *names], index)
        self.setEnabled(self._controller.tracking.is_tracking)

    def _select_item(self, index: int) -> None:
        self._controller.profiles.select_profile(self._entries[index - 1] if index else None)
