"""The current frame with its crops. A camera is shown mirrored, with a guide for the head position."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPolygonF

from ...application.advice import get_position_advice
from ...core.arrays import Array
from ...face.crops import compute_box_corners_px, compute_crop_boxes
from ...tracking.sinks import FrameResult
from ..common.canvas import CENTERED, Canvas, draw_badge, fit_rect, map_point, to_qimage
from ..common.theme import Color, Scheme, get_color, override_appearance, scale_px, set_shape_style, set_text_style
from .advice_text import describe_advice

MAX_CROP_SIZE_PX = 84
CROP_SPACING_PX = 4
HEAD_GUIDE_RADII = (0.27, 0.37)  # fractions of the frame's shorter side


def draw_camera_image(painter: QPainter, rect: QRectF, image: Array, mirrored: bool) -> None:
    """Draw a BGR or gray image. OpenCV scales and converts it faster than Qt does."""
    size_px = painter.deviceTransform().mapRect(rect.toRect()).size().expandedTo(QSize(1, 1))
    scaled_image = cv2.resize(image, size_px.toTuple())
    bgra = cv2.cvtColor(scaled_image, cv2.COLOR_BGR2BGRA if image.ndim == 3 else cv2.COLOR_GRAY2BGRA)
    painter.drawImage(rect.toRect(), to_qimage(cv2.flip(bgra, 1) if mirrored else bgra, QImage.Format.Format_RGB32))


def draw_frame(painter: QPainter, area: QRectF, result: FrameResult, mirrored: bool) -> QRectF:
    """Draw the frame and the outlines of its crops, centered in `area`, and return the frame's rectangle."""
    height, width = result.frame.image_bgr.shape[:2]
    frame_rect = fit_rect(area, width, height)
    draw_camera_image(painter, frame_rect, result.frame.image_bgr, mirrored)
    if result.face_crops:
        painter.setClipRect(frame_rect)
        with override_appearance(Scheme.DARK):
            set_shape_style(painter, get_color(Color.GAZE, 0.85), max(1, frame_rect.width() // 250))
        for corners_px in compute_box_corners_px(compute_crop_boxes(result.face_crops.head)):
            points = [(1 - x / width if mirrored else x / width, y / height) for x, y in corners_px]
            painter.drawPolygon(QPolygonF([map_point(frame_rect, x, y) for x, y in points]))
        painter.setClipping(False)
    return frame_rect


def normalize_contrast(image: Array) -> Array:
    return cv2.normalize(image, np.empty_like(image), 0, 255, cv2.NORM_MINMAX)


class Preview(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(120, 130)
        self.badge = ""
        self.is_live = True  # False for a video, whose subject cannot act on advice
        self._result: FrameResult | None = None

    def show_result(self, result: FrameResult | None) -> None:
        self._result = result
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if (result := self._result) is None:
            set_text_style(painter, Color.MUTED)
            painter.drawText(area, CENTERED, "Starting…")
            return
        height, width = result.frame.image_bgr.shape[:2]
        strip_height = max(scale_px(38), min(scale_px(MAX_CROP_SIZE_PX), area.height() / 5, area.width() / 6))
        frame_area = fit_rect(area.adjusted(0, 0, 0, -strip_height - 8), width, height)
        frame_rect = draw_frame(painter, frame_area, result, mirrored=self.is_live)
        draw_badge(painter, frame_rect, self.badge)
        strip_rect = QRectF(frame_rect.left(), frame_rect.bottom() + 8, frame_rect.width(), strip_height)
        text_rect = self._draw_crops(painter, strip_rect, result) or QRectF(
            0, strip_rect.top(), area.width(), strip_height
        )
        lines = [f"{result.sample.head_z_mm / 10:.0f} cm away"] if np.isfinite(result.sample.head_z_mm) else []
        color = Color.MUTED
        if self.is_live:
            advice = get_position_advice(result.sample)
            color = Color.TARGET if advice else Color.GOOD
            lines = [describe_advice(advice)] if advice else ["Good position", *lines]
            self._draw_head_guide(painter, frame_rect, color)
        set_text_style(painter, color)
        painter.drawText(text_rect, CENTERED, "\n".join(lines))

    def _draw_head_guide(self, painter: QPainter, frame_rect: QRectF, color: Color) -> None:
        with override_appearance(Scheme.DARK):
            painter.setPen(QPen(get_color(color, 0.9), 2, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        short_side = min(frame_rect.width(), frame_rect.height())
        painter.drawEllipse(frame_rect.center(), HEAD_GUIDE_RADII[0] * short_side, HEAD_GUIDE_RADII[1] * short_side)

    def _draw_crops(self, painter: QPainter, strip_rect: QRectF, result: FrameResult) -> QRectF | None:
        """Draw the crops at the left of `strip_rect` and return the remainder, or None if `strip` is too narrow."""
        pitch = strip_rect.height() + CROP_SPACING_PX
        if result.face_crops is None or strip_rect.width() - 3 * pitch < scale_px(110):
            return None
        face, right_eye, left_eye = result.face_crops.crops
        for index, crop in enumerate((face, left_eye, right_eye) if self.is_live else (face, right_eye, left_eye)):
            rect = QRectF(
                strip_rect.topLeft() + QPointF(index * pitch, 0), QSizeF(strip_rect.height(), strip_rect.height())
            )
            draw_camera_image(painter, rect, normalize_contrast(crop), mirrored=self.is_live)
        return strip_rect.adjusted(3 * pitch, 0, 0, 0)
