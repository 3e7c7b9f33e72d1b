"""Play, pause, seek, speed and loop controls, with the playback position."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSlider, QWidget

from ...core.clock import SYSTEM_CLOCK, Clock
from .widgets import create_button

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
SLIDER_STEPS_PER_S = 100


class PlaybackControls(QWidget):
    started = Signal()

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        super().__init__()
        self._clock = clock
        self._advanced_at_s = 0.0
        self.is_playing = False
        self.time_s = 0.0
        self.play_button = create_button("Pause")
        self.play_button.setMinimumWidth(self.play_button.sizeHint().width())
        self.play_button.setText("Play")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(0)
        self.slider.setPageStep(SLIDER_STEPS_PER_S)
        self.slider.setAccessibleName("Time")
        self.speed_box = QComboBox()
        self.speed_box.setAccessibleName("Speed")
        self.speed_box.addItems([f"{speed:g}\u00d7" for speed in SPEEDS])
        self.speed_box.setCurrentIndex(SPEEDS.index(1))
        self.loop_box = QCheckBox("Loop")
        self.loop_box.setChecked(True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.play_button, self.slider, self.speed_box, self.loop_box):
            layout.addWidget(widget, stretch=int(widget is self.slider))
        self.play_button.clicked.connect(lambda: self.set_playing(not self.is_playing))
        self.slider.valueChanged.connect(self._seek_to_step)

    def set_playing(self, is_playing: bool) -> None:
        if is_playing and self.slider.value() == self.slider.maximum():
            self.time_s = 0.0
        self.is_playing = is_playing
        self._advanced_at_s = self._clock.now_s()
        self.play_button.setText("Pause" if is_playing else "Play")
        if is_playing:
            self.started.emit()

    def advance_time(self, available_s: float, is_complete: bool) -> None:
        """Advance `time_s`, up to `available_s`. Playback loops or stops there only if `is_complete`."""
        now_s = self._clock.now_s()
        if self.is_playing and not self.slider.isSliderDown():
            self.time_s += (now_s - self._advanced_at_s) * SPEEDS[self.speed_box.currentIndex()]
            if is_complete and self.time_s > available_s:
                if self.loop_box.isChecked():
                    self.time_s = 0.0
                else:
                    self.set_playing(False)
        self._advanced_at_s = now_s
        self.time_s = min(self.time_s, available_s)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(round(available_s * SLIDER_STEPS_PER_S))
            self.slider.setValue(round(self.time_s * SLIDER_STEPS_PER_S))

    def _seek_to_step(self, step: int) -> None:
        self.time_s = step / SLIDER_STEPS_PER_S
