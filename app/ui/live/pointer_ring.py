"""The dwell countdown: a ring around the mouse pointer that fills until the click."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QCursor, QPainter, QPen

from ..common.canvas import make_square
from .ring_window import RingWindow

DIAMETER_PX = 80
THICKNESS_PX = 14
OUTLINE_PX = 1.75
FILL_COLOR = QColor("#3cc8ff")
MIN_VISIBLE_PROGRESS = 0.15  # a short fixation shows no ring


class PointerRing(RingWindow):
    def __init__(self) -> None:
        super().__init__(DIAMETER_PX, THICKNESS_PX)
        self._progress = 0.0

    def show_progress(self, progress: float) -> None:
        self._progress = progress
        if progress >= MIN_VISIBLE_PROGRESS:
            self.move(QCursor.pos() - self.rect().center())
            self.update()
        self.setVisible(progress >= MIN_VISIBLE_PROGRESS)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """A black track with a white outline, in every theme, because another application draws the background."""
        painter.fillRect(area, Qt.GlobalColor.white)
        center_line = make_square(area.center(), DIAMETER_PX - THICKNESS_PX)
        painter.setPen(QPen(Qt.GlobalColor.black, THICKNESS_PX - 2 * OUTLINE_PX))
        painter.drawEllipse(center_line)
        painter.setPen(QPen(FILL_COLOR, THICKNESS_PX - 4 * OUTLINE_PX, c=Qt.PenCapStyle.FlatCap))
        painter.drawArc(center_line, 90 * 16, -round(360 * 16 * self._progress))  # 1/16 degrees
