"""Draws a stimulus with its heatmap, scanpaths and the gaze at one time."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPolygonF

from ...analysis.fixations import Fixations
from ...core.arrays import Array
from ...export.figure import (
    DEFAULT_BACKGROUND,
    MAX_OVERVIEW_FIXATION_COUNT,
    Figure,
    compute_fixation_radius,
    get_series_color,
)
from ..common.canvas import CENTERED, Canvas, fit_rect, make_square, map_point, map_rect, to_qimage
from ..common.theme import Color, get_color, scale_px, set_shape_style, set_text_style
from .media_loader import MediaLoader

IMAGE_MAX_SIDE_PX = 1600
MARGIN_PX = 8
REFERENCE_COLOR = "#3fc9a0"


class FigureView(Canvas):
    """Overlay colours are independent of the theme, because they are drawn over the stimulus."""

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.setMinimumSize(360, 200)
        self.media = MediaLoader(self, IMAGE_MAX_SIDE_PX)
        self.media.changed.connect(self.update)
        self.shows_heatmap = True
        self.shows_scanpaths = True
        self.elapsed_s = math.inf  # from the stimulus onset
        self._gaze_points: Sequence[Array] = ()
        self._reference_point: Array | None = None
        self.show_figure(figure)

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        self._heatmap = QImage() if figure.heatmap_rgba is None else to_qimage(figure.heatmap_rgba)
        self.media.open_file(figure.media_path, figure.background)
        self.update()

    def show_time(self, elapsed_s: float, gaze_points: Sequence[Array], reference_point: Array | None) -> None:
        """The points are in the figure's coordinates, and NaN where missing."""
        self.elapsed_s = elapsed_s
        self._gaze_points = gaze_points
        self._reference_point = reference_point
        self.media.seek(elapsed_s)
        self.update()

    def get_screen_outline(self) -> QRectF:
        bounds = QRectF(self.rect()).adjusted(MARGIN_PX, MARGIN_PX, -MARGIN_PX, -MARGIN_PX)
        return fit_rect(bounds, self.figure.aspect_ratio, 1)

    def get_stimulus_outline(self) -> QRectF:
        return map_rect(self.get_screen_outline(), self.figure.screen_rect)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        outline = self.get_screen_outline()
        painter.fillRect(outline.adjusted(-1, -1, 1, 1), get_color(Color.LINE))
        painter.fillRect(outline, get_color(self.figure.background))
        painter.setClipRect(outline)
        painter.drawImage(self.get_stimulus_outline(), self.media.image)
        if self.media.has_failed:
            set_text_style(painter, "white")
            painter.drawText(outline, CENTERED, "The stimulus file is missing or damaged.")
        if self.shows_heatmap:
            painter.drawImage(outline, self._heatmap)
        if self.shows_scanpaths:
            for index, scanpath in enumerate(self.figure.scanpaths):
                self._draw_scanpath(painter, outline, scanpath, get_series_color(index))
        has_more_points_than_scanpaths = len(self._gaze_points) > len(self.figure.scanpaths)
        for index, point in enumerate(self._gaze_points):
            color = (
                "white" if has_more_points_than_scanpaths or len(self._gaze_points) == 1 else get_series_color(index)
            )
            self._draw_ring(painter, outline, point, color, 1 if has_more_points_than_scanpaths else 13)
        if self._reference_point is not None:
            self._draw_ring(painter, outline, self._reference_point, REFERENCE_COLOR, 6)
        painter.setClipping(False)

    def _draw_ring(self, painter: QPainter, outline: QRectF, point: Array, color: str, radius_px: int) -> None:
        if np.isfinite(point).all():
            for ring_color, width in ((DEFAULT_BACKGROUND, 5), (color, 2.5)):
                set_shape_style(painter, ring_color, width)
                painter.drawEllipse(map_point(outline, *point), scale_px(radius_px), scale_px(radius_px))

    def _draw_scanpath(self, painter: QPainter, outline: QRectF, scanpath: Fixations, color: str) -> None:
        """Draw the latest fixations that started by `elapsed_s`."""
        stop_index = int(scanpath.start_s.searchsorted(self.elapsed_s, "right"))
        start_index = max(0, stop_index - MAX_OVERVIEW_FIXATION_COUNT)
        fixations = scanpath[start_index:stop_index]
        points = [map_point(outline, x, y) for x, y in fixations.points.tolist()]
        is_numbered = self.figure.has_numbered_fixations
        set_shape_style(painter, get_color(color, 0.8), 1.5)
        painter.drawPolyline(QPolygonF(points))
        for fixation_number, (point, duration_s) in enumerate(
            zip(points, fixations.duration_s, strict=True), start_index + 1
        ):
            radius = outline.width() * compute_fixation_radius(duration_s)
            set_shape_style(painter, color, 1.5, get_color(DEFAULT_BACKGROUND, 0.45))
            painter.drawEllipse(point, radius, radius)
            if is_numbered:
                set_text_style(painter, "white", 12, bold=True)
                painter.drawText(make_square(point, scale_px(30)), CENTERED, str(fixation_number))
