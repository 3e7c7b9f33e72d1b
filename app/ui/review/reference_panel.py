"""The face video at the playback position, and the manual alignment of the reference."""

from PySide6.QtCore import QRectF, QSignalBlocker, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDoubleSpinBox, QVBoxLayout, QWidget

from ...analysis.session_analysis import SessionAnalysis
from ...application.review import ReviewState, SessionTraces
from ...export.summary import describe_reference
from ...session.file_names import VIDEO
from ..common.canvas import CENTERED, Canvas, fit_rect
from ..common.theme import Color, get_color, set_text_style
from ..common.widgets import create_button, create_label, create_row
from .media_loader import MediaLoader

FACE_MAX_SIDE_PX = 640
MAX_OFFSET_S = 1e10  # reference timestamps may be Unix time
OFFSET_STEP_S = 0.01


class FaceView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(140)
        self.setMaximumHeight(300)
        self.placeholder = ""
        self.media = MediaLoader(self, FACE_MAX_SIDE_PX)
        self.media.changed.connect(self.update)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        image = self.media.image
        painter.fillRect(area, get_color(Color.CANVAS))
        if image.isNull():
            set_text_style(painter, Color.MUTED)
            painter.drawText(
                area, CENTERED, "The face video is damaged." if self.media.has_failed else self.placeholder
            )
        else:
            painter.drawImage(fit_rect(area, image.width(), image.height()), image)


class ReferencePanel(QWidget):
    shift_confirmed = Signal()

    def __init__(self, state: ReviewState) -> None:
        super().__init__()
        self._state = state
        self._stored_offset_s = 0.0
        self.face_view = FaceView()
        self._description = create_label(wrap=True)
        self.offset_box = QDoubleSpinBox(suffix=" s", decimals=3, singleStep=OFFSET_STEP_S)
        self.offset_box.setKeyboardTracking(False)
        self.offset_box.setRange(-MAX_OFFSET_S, MAX_OFFSET_S)
        self.offset_box.setMinimumWidth(110)
        self.offset_box.setAccessibleName("Clock offset")
        self.offset_box.valueChanged.connect(self._preview_offset)
        self.apply_button = create_button("Apply")
        self.apply_button.clicked.connect(self.shift_confirmed)
        self._offset_controls = QWidget()
        controls = QVBoxLayout(self._offset_controls)
        controls.setContentsMargins(0, 0, 0, 0)
        controls.addLayout(create_row(create_label("Clock offset"), self.offset_box, self.apply_button))
        controls.addWidget(create_label("A larger offset moves the dotted traces later.", "muted", wrap=True))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.addWidget(self.face_view, stretch=100)
        layout.addWidget(self._offset_controls)
        layout.addWidget(self._description)
        layout.addStretch(1)

    def show_session(self, session: SessionAnalysis | None, traces: SessionTraces | None) -> None:
        """`traces` is None unless a single trial is selected."""
        video_directory = traces.video_directory if traces else None
        self.face_view.placeholder = "" if video_directory else "This session has no face video."
        if traces is None:
            self.face_view.placeholder = "Choose one participant and one trial."
        self.face_view.media.open_file(video_directory / VIDEO if video_directory else None)
        self.face_view.update()
        comparison = session.quality.comparison if session else None
        lines = [f"{name}: {text}" for name, text in describe_reference(session).items()] if session else []
        self._description.setText("\n\n".join(lines) or ("No reference is attached." if session else ""))
        self._offset_controls.setVisible(bool(comparison and traces))
        self._stored_offset_s = comparison.offset_s if comparison else 0.0
        with QSignalBlocker(self.offset_box):
            self.offset_box.setValue(self._stored_offset_s + self._state.reference_shift_s)
        self.apply_button.setEnabled(bool(self._state.reference_shift_s))

    def show_time(self, session_time_s: float) -> None:
        if self.isVisible():
            self.face_view.media.seek(session_time_s)

    def _preview_offset(self, offset_s: float) -> None:
        self._state.reference_shift_s = offset_s - self._stored_offset_s
        self.apply_button.setEnabled(True)
