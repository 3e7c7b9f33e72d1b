"""Pause and seek controls for a video source."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from ...capture.video import VideoFile
from ..common.playback import SLIDER_STEPS_PER_S
from ..common.widgets import create_button, create_label, create_row


def _format_time(time_s: float) -> str:
    return "{}:{:02}".format(*divmod(int(time_s), 60))


class VideoControls(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._video: VideoFile | None = None
        self.pause_button = create_button("Pause")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Video position")
        self.slider.setSingleStep(SLIDER_STEPS_PER_S)
        self.slider.setPageStep(5 * SLIDER_STEPS_PER_S)
        self._time_label = create_label(style="muted")
        layout = create_row(self.pause_button, self.slider, self._time_label, spacing=10)
        layout.setStretch(0, 0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.pause_button.clicked.connect(self._toggle_pause)
        self.slider.valueChanged.connect(self._seek_to_step)
        self.hide()

    def set_video(self, video: VideoFile | None) -> None:
        self._video = video
        self.setVisible(video is not None)
        self.show_position()

    def show_position(self) -> None:
        if (video := self._video) is None:
            return
        self.pause_button.setText("Play" if video.is_paused else "Pause")
        # A file without duration metadata is seekable up to the furthest position played.
        known_duration_s = max(video.duration_s, video.position_s)
        with QSignalBlocker(self.slider):
            maximum_step = round(known_duration_s * SLIDER_STEPS_PER_S)
            self.slider.setMaximum(maximum_step if video.duration_s else max(maximum_step, self.slider.maximum()))
            if not self.slider.isSliderDown():
                self.slider.setValue(round(video.position_s * SLIDER_STEPS_PER_S))
        duration_text = f" / {_format_time(video.duration_s)}" if video.duration_s else ""
        self._time_label.setText(_format_time(video.position_s) + duration_text)

    def _toggle_pause(self) -> None:
        if self._video and self._video.is_paused:
            self._video.resume()
        elif self._video:
            self._video.pause()
        self.show_position()

    def _seek_to_step(self, step: int) -> None:
        if self._video:
            self._video.seek(step / SLIDER_STEPS_PER_S)
