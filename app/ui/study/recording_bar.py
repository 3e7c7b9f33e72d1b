"""An always-on-top window that indicates an active recording during free viewing."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QScreen
from PySide6.QtWidgets import QHBoxLayout, QWidget

from ..common.theme import Color
from ..common.widgets import create_button, create_label, create_legend_entry
from .scene_stage import get_key_name


class RecordingBar(QWidget):
    key_pressed = Signal(str)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.WindowStaysOnTopHint | Qt.WindowType.FramelessWindowHint)
        self.setWindowTitle("Foveate is recording")
        self._status_label = create_legend_entry("", Color.TARGET)
        self._remaining_label = create_label()
        self._remaining_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("000:00 left"))
        self.mark_button = create_button("Mark")
        self.mark_button.setToolTip("Add a marker. While this bar has the focus, any key adds one too.")
        self.stop_button = create_button("Stop")
        self.stop_button.clicked.connect(self.close)
        for button in (self.mark_button, self.stop_button):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space is a marker, and must not activate Stop
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 6, 6)
        for widget in (self._status_label, self._remaining_label, self.mark_button, self.stop_button):
            layout.addWidget(widget)

    def show_remaining_time(self, remaining_s: float, records_screen: bool, monitor: QScreen) -> None:
        self._status_label.setText("● Recording gaze and the screen" if records_screen else "● Recording")
        self._remaining_label.setText("{}:{:02} left".format(*divmod(math.ceil(remaining_s), 60)))
        if not self.isVisible():
            self.adjustSize()
            self.move(monitor.availableGeometry().bottomRight() - self.rect().bottomRight())
            self.show()
            self.activateWindow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if name := get_key_name(event):
            self.key_pressed.emit(name)
        elif event.key() == Qt.Key.Key_Escape:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()
