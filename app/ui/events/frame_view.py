"""Draws a replay frame: the window's events, the estimate with its trail, and the label."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPolygonF

from ...application.event_frames import ReplayFrame
from ...core.arrays import Array
from ...events.movements import BLINK_ONSET_PROBABILITY
from ..common.canvas import CENTERED, Canvas, draw_badge, fit_rect, make_square, map_point
from ..common.theme import Color, get_color, scale_px, set_shape_style, set_text_style

SIMULATED_EYE_BADGE = "Simulated eye"
VIDEO_WIDTH_PX = 720
_PIXEL_COLORS = (Color.CANVAS, Color.DISABLED, Color.TEXT)  # by `PixelState`
_CAPTION_HEIGHT_PX = 22


class FrameView(Canvas):
    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 140)
        self.frame: ReplayFrame | None = None
        self.badge = ""

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, get_color(Color.CANVAS))
        if self.frame is None:
            set_text_style(painter, Color.MUTED)
            painter.drawText(area, CENTERED, "Tracking…")
        else:
            draw_captioned_frame(painter, area, self.frame, self.badge)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()


def draw_frame(painter: QPainter, area: QRectF, frame: ReplayFrame, badge: str = "") -> None:
    height, width = frame.image.shape
    image = QImage(frame.image.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable([get_color(color).rgb() for color in _PIXEL_COLORS])
    sensor_rect = fit_rect(area, *frame.sensor_px)
    painter.drawImage(sensor_rect, image)
    draw_badge(painter, sensor_rect, badge)
    marker_px = max(20, sensor_rect.width() / 18)
    line_width = max(2, marker_px / 14)
    if frame.label is not None:
        center = map_point(sensor_rect, *frame.label)
        set_shape_style(painter, Color.TARGET, line_width)
        for cross_offset in (QPointF(0.3 * marker_px, 0), QPointF(0, 0.3 * marker_px)):
            painter.drawLine(center - cross_offset, center + cross_offset)
    if math.isfinite(frame.sample.x):
        set_shape_style(painter, get_color(Color.GAZE, 0.6), 0.75 * line_width)
        painter.drawPolyline(QPolygonF([map_point(sensor_rect, x, y) for x, y in frame.trail if math.isfinite(x)]))
        is_closed = frame.sample.closed_probability > BLINK_ONSET_PROBABILITY
        set_shape_style(painter, get_color(Color.GAZE, 0.4 if is_closed else 1), line_width)
        painter.drawEllipse(make_square(map_point(sensor_rect, *frame.trail[-1]), marker_px))


def draw_captioned_frame(painter: QPainter, area: QRectF, frame: ReplayFrame, badge: str) -> None:
    caption_height = scale_px(_CAPTION_HEIGHT_PX)
    draw_frame(painter, area.adjusted(0, 0, 0, -caption_height), frame, badge)
    set_text_style(painter, Color.MUTED, 12)
    caption_rect = area.adjusted(0, area.height() - caption_height, 0, 0)
    painter.drawText(caption_rect, Qt.AlignmentFlag.AlignCenter, format_window_caption(frame))


def format_window_caption(frame: ReplayFrame) -> str:
    """The window's bounds relative to the frame's time, and its event count."""
    sample = frame.sample
    start_ms, end_ms = (
        round(1000 * (bound_s - sample.time_s)) for bound_s in (sample.window_start_s, sample.window_end_s)
    )
    caption = f"Window {start_ms:+} to {end_ms:+} ms  ·  {frame.window_event_count:,} events".replace("-", "\u2212")
    return caption if math.isfinite(sample.x) else f"{caption}  ·  no eye"


def render_video_frame(frame: ReplayFrame, badge: str) -> Array:
    """An RGB image of the view, with the frame's time. Any thread may call this."""
    sensor_width, sensor_height = frame.sensor_px
    image_height = min(VIDEO_WIDTH_PX, VIDEO_WIDTH_PX * sensor_height / sensor_width)
    height = 2 * math.ceil((image_height + _CAPTION_HEIGHT_PX) / 2)  # H.264 requires even sides
    pixels = np.empty((height, VIDEO_WIDTH_PX, 4), np.uint8)
    image = QImage(pixels.data, VIDEO_WIDTH_PX, height, QImage.Format.Format_RGBX8888)
    image.fill(get_color(Color.CANVAS))
    area = QRectF(image.rect())
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        draw_captioned_frame(painter, area, frame, badge)
        painter.drawText(area.adjusted(0, 4, -8, 0), Qt.AlignmentFlag.AlignRight, f"{frame.sample.time_s:.2f} s")
    return np.ascontiguousarray(pixels[..., :3])
