"""The outline of a bank card at its physical size, for measuring the screen."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from ..common.canvas import CENTERED, Canvas
from ..common.theme import Color, get_color, set_shape_style, set_text_style

CARD_SIZE_MM = (85.60, 53.98)  # ISO/IEC 7810 ID-1
CORNER_RADIUS_MM = 3.2


class CardOutline(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(200)
        self._px_per_mm = 4.0

    def set_scale(self, px_per_mm: float) -> None:
        self._px_per_mm = px_per_mm
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        outline = QRectF(0, 0, *(side_mm * self._px_per_mm for side_mm in CARD_SIZE_MM))
        outline.moveCenter(area.center())
        radius = CORNER_RADIUS_MM * self._px_per_mm
        set_shape_style(painter, Color.TARGET, 1, get_color(Color.TARGET, 0.18))
        painter.drawRoundedRect(outline, radius, radius)
        set_text_style(painter, Color.TEXT)
        painter.drawText(outline, CENTERED, "A bank card")
