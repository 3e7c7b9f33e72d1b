"""Drawing in page coordinates: every page is laid out at 1920x1080, and scaled to the monitor."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from ...core.arrays import Array
from ..common.theme import Color, Paint, get_color, set_shape_style, set_text_style

PAGE_RECT = QRectF(0, 0, 1920, 1080)
CONTENT_RECT = QRectF(70, 200, 1780, 790)
MIN_FONT_SIZE_PX = 32  # the smallest font size, which is legible with the page at a third of its size
HEADING_PX = 38
METRIC_FONT_SIZE_PX = 60
DETAIL_ZOOM = 2.3  # for drawing functions that the main window also uses
LEFT = Qt.AlignmentFlag.AlignLeft
CENTER = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight


def draw_label(
    painter: QPainter,
    rect: QRectF,
    text: str,
    color: Paint = Color.MUTED,
    size_px: int = MIN_FONT_SIZE_PX,
    alignment: Qt.AlignmentFlag = CENTER,
) -> None:
    """Text larger than `MIN_FONT_SIZE_PX` is bold."""
    set_text_style(painter, color, size_px, bold=size_px > MIN_FONT_SIZE_PX)
    flags = alignment | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip
    painter.drawText(rect, flags, text)


def get_strip_above(rect: QRectF, height: float = 56) -> QRectF:
    return QRectF(rect.left(), rect.top() - height, rect.width(), height)


def get_strip_below(rect: QRectF, height: float = 56) -> QRectF:
    return QRectF(rect.left(), rect.bottom(), rect.width(), height)


def draw_heading(painter: QPainter, content_rect: QRectF, text: str, alignment: Qt.AlignmentFlag = CENTER) -> None:
    draw_label(painter, get_strip_above(content_rect), text, Color.TEXT, HEADING_PX, alignment)


def draw_panel(painter: QPainter, rect: QRectF) -> None:
    painter.fillRect(rect.adjusted(-2, -2, 2, 2), get_color(Color.LINE))
    painter.fillRect(rect, get_color(Color.CANVAS))


def draw_bar(painter: QPainter, rect: QRectF, fraction: float, color: Paint) -> None:
    painter.fillRect(rect, get_color(Color.LINE))
    painter.fillRect(rect.adjusted(0, 0, -rect.width() * (1 - min(max(fraction, 0), 1)), 0), get_color(color))


def draw_arrow(painter: QPainter, tip: QPointF) -> None:
    set_shape_style(painter, Color.MUTED, 6)
    painter.drawPolyline(QPolygonF([tip + QPointF(-18, -22), tip, tip + QPointF(-18, 22)]))


def map_points(rect: QRectF, points: Array) -> tuple[Array, Array]:
    """Map (n, 2) normalized points into `rect`, as contiguous x and y arrays."""
    x, y = np.asarray(points, float).T
    return rect.left() + rect.width() * x, rect.top() + rect.height() * y


def draw_dots(painter: QPainter, rect: QRectF, points: Array, color: Paint, diameter: float) -> None:
    """Draw (n, 2) normalized points as squares, which Qt fills several times faster than circles."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(QPen(get_color(color), diameter))
    if len(points):
        painter.drawPointsNp(*map_points(rect, points))  # type: ignore[arg-type]
    painter.restore()


def draw_curve(painter: QPainter, rect: QRectF, x: Array, y: Array, color: Paint, width: float = 5) -> None:
    """`x` and `y` are normalized, with `y` upward."""
    points = [QPointF(*point) for point in zip(*map_points(rect, np.column_stack([x, 1 - y])), strict=True)]
    painter.setPen(QPen(get_color(color), width, c=Qt.PenCapStyle.RoundCap))
    painter.drawLines([point for segment in pairwise(points) for point in segment])


def draw_y_axis(painter: QPainter, rect: QRectF, ticks: Sequence[tuple[float, str]]) -> None:
    """Each tick is a normalized height and its label, which is drawn to the left of `rect`."""
    for height, text in ticks:
        y = rect.bottom() - height * rect.height()
        painter.fillRect(QRectF(rect.left(), y - 1, rect.width(), 2), get_color(Color.LINE))
        draw_label(painter, QRectF(rect.left() - 214, y - 20, 200, 40), text, alignment=RIGHT)
