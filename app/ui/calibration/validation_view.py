"""The gaze samples around each target of an accuracy check."""

import math

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from ...calibration.validation import Validation
from ...core.screen import Screen
from ..common.canvas import CENTERED, Canvas, make_square, map_point
from ..common.theme import Color, get_color, scale_px, set_shape_style, set_text_style
from ..live.gaze_map import draw_screen


def draw_validation(
    painter: QPainter, area: QRectF, validation: Validation, screen: Screen, max_dot_count: int = 200
) -> None:
    """Draw each target, its mean error, and up to `max_dot_count` of its samples."""
    screen_rect = draw_screen(painter, area, screen)
    for result in validation.targets:
        target = map_point(screen_rect, *result.target)
        mean_gaze = map_point(screen_rect, *result.gaze.mean(0))
        set_shape_style(painter, fill=get_color(Color.GAZE, 0.4))
        for point in result.gaze[:: math.ceil(len(result.gaze) / max_dot_count)]:
            painter.drawEllipse(map_point(screen_rect, *point), scale_px(2), scale_px(2))
        set_shape_style(painter, Color.TEXT, scale_px(1.4))
        painter.drawLine(target, mean_gaze)
        set_shape_style(painter, Color.TARGET, scale_px(2))
        painter.drawEllipse(target, scale_px(8), scale_px(8))
        set_text_style(painter, Color.TEXT)
        label_offset = QPointF(0, scale_px(21 if mean_gaze.y() < target.y() else -21))  # opposite the gaze
        painter.drawText(make_square(target + label_offset, scale_px(60)), CENTERED, f"{result.error_deg:.1f}°")


class ValidationView(Canvas):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.setMinimumSize(380, 230)
        self._screen = screen
        self._validation: Validation | None = None

    def show_validation(self, validation: Validation) -> None:
        self._validation = validation
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if self._validation:
            draw_validation(painter, area, self._validation, self._screen)
