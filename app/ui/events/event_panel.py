"""The event-camera panel of the main window. It is collapsed unless a recording is open and attached."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QVBoxLayout, QWidget

from ...application.event_replay import EventReplay
from ...core.clock import SYSTEM_CLOCK, Clock
from ...events.file_options import EVENT_FILE_SUFFIXES
from ...events.sample_recording import SAMPLE_RECORDING_PATH
from ..common.theme import appearance_notifier, scale_px
from ..common.widgets import create_button, create_label, create_row, limit_to_screen

if TYPE_CHECKING:
    from .replay_widget import ReplayWidget

COLLAPSED_WIDTH_PX = 150
_MAX_WIDGET_SIZE = 16_777_215  # Qt's QWIDGETSIZE_MAX
_DETACHED_SIZE = QSize(1200, 720)
_FILE_FILTER = f"Event recordings ({' '.join(f'*{suffix}' for suffix in EVENT_FILE_SUFFIXES)});;All files (*)"


class _DropFrame(QFrame):
    """A card that accepts one dropped file."""

    file_dropped = Signal(Path)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self.setAcceptDrops(True)
        self.box = QVBoxLayout(self)
        self.box.setContentsMargins(12, 10, 12, 10)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(len(urls) == 1 and urls[0].isLocalFile())

    def dropEvent(self, event: QDropEvent) -> None:
        self.file_dropped.emit(Path(event.mimeData().urls()[0].toLocalFile()))


class _DetachedWindow(_DropFrame):
    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowFlag(Qt.WindowType.Window)
        self.setWindowTitle("Event camera")
        self.resize(limit_to_screen(_DETACHED_SIZE))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()


class EventPanel(_DropFrame):
    recording_opened = Signal()  # the panel needs more width

    def __init__(self, model_path: Path | None = None, clock: Clock = SYSTEM_CLOCK) -> None:
        super().__init__()
        self.replay = EventReplay(model_path)
        self.is_detached = False
        self._clock = clock
        self._has_replay_widget = False
        self.detached_window = _DetachedWindow(self)
        self.open_button = create_button("Open…")
        self.demo_button = create_button("Simulated eye")
        self.attach_button = create_button("Attach")
        self.close_button = create_button("Close")
        self.close_button.setObjectName("link")
        self._hint_label = create_label(style="muted", wrap=True)
        self._collapsed_page = QWidget()
        page_layout = QVBoxLayout(self._collapsed_page)
        page_layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._hint_label, self.open_button, self.demo_button, self.attach_button):
            page_layout.addWidget(widget)
        page_layout.addStretch()
        self.box.addLayout(create_row(create_label("Event camera", "heading"), self.close_button))
        self.box.addWidget(self._collapsed_page, stretch=1)
        self.open_button.clicked.connect(self._choose_file)
        self.demo_button.clicked.connect(lambda: self.open(SAMPLE_RECORDING_PATH))
        self.attach_button.clicked.connect(self._toggle_detached)
        self.close_button.clicked.connect(self._close_file)
        self.file_dropped.connect(self.open)
        self.detached_window.file_dropped.connect(self.open)
        self.detached_window.closed.connect(lambda: self.set_detached(False))
        appearance_notifier.changed.connect(self._limit_width)
        self._update_pages()

    @cached_property
    def replay_widget(self) -> ReplayWidget:
        """Created on first use, because its plots delay the start of the main window."""
        from .replay_widget import ReplayWidget

        widget = ReplayWidget(self.replay, self._clock)
        widget.open_button.clicked.connect(self._choose_file)
        widget.detach_button.clicked.connect(self._toggle_detached)
        widget.view.double_clicked.connect(self._toggle_detached)
        self.box.addWidget(widget, stretch=1)
        self._has_replay_widget = True
        return widget

    @property
    def is_collapsed(self) -> bool:
        return self.replay.tracking is None or self.is_detached

    def open(self, path: Path) -> None:
        self.replay.open(path)
        self.replay_widget.start_playback()
        self._update_pages()

    def set_detached(self, is_detached: bool) -> None:
        """Move the replay to a separate window, or back."""
        if is_detached == self.is_detached:
            return
        self.is_detached = is_detached
        (self.detached_window if is_detached else self).box.addWidget(self.replay_widget, stretch=1)
        self.replay_widget.detach_button.setText("Attach" if is_detached else "Detach")
        self.detached_window.setVisible(is_detached)
        self._update_pages()

    def shut_down(self) -> None:
        """Close the file and the detached window, and wait for the background threads."""
        self._close_file()
        self.replay.shut_down()

    def sizeHint(self) -> QSize:
        size = super().sizeHint()
        return QSize(scale_px(COLLAPSED_WIDTH_PX), size.height()) if self.is_collapsed else size

    def _close_file(self) -> None:
        self.replay.close()
        if self._has_replay_widget:
            self.replay_widget.stop_playback()
        self.set_detached(False)
        self._update_pages()

    def _update_pages(self) -> None:
        is_open = self.replay.tracking is not None
        self._hint_label.setText("Shown in a separate window." if self.is_detached else "Drop an event file here.")
        self.open_button.setVisible(not self.is_detached)
        self.demo_button.setVisible(not self.is_detached)
        self.attach_button.setVisible(self.is_detached)
        self.close_button.setVisible(not self.is_collapsed)
        self._collapsed_page.setVisible(self.is_collapsed)
        if self._has_replay_widget:
            self.replay_widget.setVisible(is_open)
        self._limit_width()
        if not self.is_collapsed:
            self.recording_opened.emit()

    def _limit_width(self) -> None:
        self.box.activate()
        self.setMaximumWidth(self.sizeHint().width() if self.is_collapsed else _MAX_WIDGET_SIZE)
        self.updateGeometry()

    def _toggle_detached(self) -> None:
        self.set_detached(not self.is_detached)

    def _choose_file(self) -> None:
        parent = self.detached_window if self.is_detached else self
        if file_name := QFileDialog.getOpenFileName(parent, "Open an event recording", "", _FILE_FILTER)[0]:
            self.open(Path(file_name))
