"""The base class of custom-painted widgets, and their geometry."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ...core.arrays import Array
from .theme import Color, get_color, scale_px, set_text_style

CENTERED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_FORMAT_BY_CHANNEL_COUNT = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}


class Canvas(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self.draw(painter, QRectF(self.rect()))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError


def fit_rect(area: QRectF, width: float, height: float) -> QRectF:
    """The largest rectangle with the aspect ratio `width`:`height`, centered in `area`."""
    rect = QRectF(QPointF(), QSizeF(width, height).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(area.center())
    return rect


def map_point(area: QRectF, x: float, y: float) -> QPointF:
    """Map normalized coordinates (0 to 1) into `area`."""
    return QPointF(area.left() + x * area.width(), area.top() + y * area.height())


def map_rect(area: QRectF, normalized_rect: tuple[float, float, float, float]) -> QRectF:
    """Map a normalized left, top, width and height into `area`."""
    left, top, width, height = normalized_rect
    return QRectF(map_point(area, left, top), map_point(area, left + width, top + height))


def make_square(center: QPointF, side: float) -> QRectF:
    return QRectF(center.x() - side / 2, center.y() - side / 2, side, side)


def to_qimage(pixels: Array, image_format: QImage.Format | None = None) -> QImage:
    """Copy an array into a QImage. The default `image_format` is gray, RGB or RGBA, by the channel count."""
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    height, width, channel_count = pixels.shape
    image_format = image_format or _FORMAT_BY_CHANNEL_COUNT[channel_count]
    return QImage(pixels.data, width, height, pixels.strides[0], image_format).copy()


def draw_badge(painter: QPainter, image_rect: QRectF, text: str) -> None:
    """Label an image in its top left corner. Empty `text` draws nothing."""
    if text:
        set_text_style(painter, Color.ON_ACCENT, 12, bold=True)
        size = QSizeF(painter.fontMetrics().horizontalAdvance(text) + scale_px(16), scale_px(22))
        badge = QRectF(image_rect.topLeft(), size)
        painter.fillRect(badge, get_color(Color.TARGET))
        painter.drawText(badge, CENTERED, text)
