"""The pages that explain FAPNet: adaptive windows, the point cloud, and the comparison with fixed windows."""

import math
from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from ...application.event_frames import ReplayFrame
from ...application.presentation_events import PLAYBACK_SPEED, EventDemonstration
from ...core.arrays import Array
from ...events.windows import MAX_WINDOW_US, STEP_US, TARGET_EVENT_COUNT
from ..common.canvas import fit_rect
from ..common.theme import Color, Scheme, get_appearance, get_color, set_shape_style
from ..common.widgets import format_sentence
from ..events.frame_view import SIMULATED_EYE_BADGE, draw_frame
from .drawing import (
    CONTENT_RECT,
    HEADING_PX,
    LEFT,
    METRIC_FONT_SIZE_PX,
    RIGHT,
    draw_curve,
    draw_dots,
    draw_heading,
    draw_label,
    draw_panel,
    draw_y_axis,
    get_strip_below,
    map_points,
)
from .page import Page

PLOT_SPAN_S = 1.2
EVENT_COUNT_DECADES = 5
GROUP_HUE_COUNT = 12
_LEFT_RECT = QRectF(70, 262, 860, 600)
_RIGHT_RECT = QRectF(990, 262, 860, 600)


def _draw_event_frame(painter: QPainter, area: QRectF, frame: ReplayFrame) -> None:
    """Each event is enlarged, so that it is visible on a projector."""
    draw_panel(painter, fit_rect(area, *frame.sensor_px))
    draw_frame(painter, area, replace(frame, image=cv2.dilate(frame.image, np.ones((2, 2), np.uint8))))


def _describe_window(frame: ReplayFrame) -> str:
    return f"{frame.sample.window_ms:.0f} ms  ·  {frame.window_event_count:,} events"


class _EventPage(Page):
    is_animated = True

    def get_badge(self) -> str:
        events = self._presentation.events
        return SIMULATED_EYE_BADGE if events and events.is_simulated else ""

    def get_key_hint(self) -> str:
        return f"Space pause  ·  {1 / PLAYBACK_SPEED:.0f} times slower than real time"

    def draw(self, painter: QPainter) -> None:
        presentation = self._presentation
        if events := presentation.events:
            self._draw_events(painter, events, presentation.get_event_time_s())
        else:
            error_message = presentation.event_error_message
            text = format_sentence(error_message) if error_message else "Tracking the recording…"
            draw_label(painter, CONTENT_RECT, text, size_px=HEADING_PX)

    def _draw_events(self, painter: QPainter, events: EventDemonstration, time_s: float) -> None:
        raise NotImplementedError


class AdaptiveWindowPage(_EventPage):
    title = "The window adapts to the eye"
    subtitle = f"A still eye produces few events, so the window grows until it holds {TARGET_EVENT_COUNT:,}."

    def _draw_events(self, painter: QPainter, events: EventDemonstration, time_s: float) -> None:
        if (frame := events.adaptive.get_frame(time_s)) is None:
            return
        draw_heading(painter, _LEFT_RECT, "Events in the window")
        _draw_event_frame(painter, _LEFT_RECT, frame)
        draw_label(painter, get_strip_below(_LEFT_RECT, 120), _describe_window(frame), Color.GAZE, METRIC_FONT_SIZE_PX)
        sample = frame.sample
        columns = events.adaptive.columns
        x = np.asarray(columns.time_s - sample.time_s) / PLOT_SPAN_S + 0.5
        is_visible = (x >= 0) & (x <= 1)
        count_heights = np.log10(np.maximum(columns.events, 1)) / EVENT_COUNT_DECADES
        length_heights = np.asarray(columns.window_ms) * 1000 / MAX_WINDOW_US / 1.1
        length_ticks = [
            (length_us / MAX_WINDOW_US / 1.1, f"{length_us // 1000}") for length_us in (STEP_US, MAX_WINDOW_US)
        ]
        for top, heading, heights, ticks, color in (
            (262, f"Events per {STEP_US // 1000} ms", count_heights, [(0.2, "10"), (0.6, "1,000")], Color.TEXT),
            (640, "Window length, ms", length_heights, length_ticks, Color.GAZE),
        ):
            rect = QRectF(1080, top, 770, 285)
            draw_panel(painter, rect)
            draw_heading(painter, rect, heading, LEFT)
            draw_y_axis(painter, rect, ticks)
            left, right = (
                rect.center().x() + rect.width() * (bound_s - sample.time_s) / PLOT_SPAN_S
                for bound_s in (sample.window_start_s, sample.window_end_s)
            )
            painter.fillRect(QRectF(left, rect.top(), right - left, rect.height()), get_color(Color.GAZE, 0.35))
            draw_curve(painter, rect, x[is_visible], heights[is_visible].clip(0, 1), color)
        draw_label(painter, get_strip_below(rect), f"\u2212{PLOT_SPAN_S / 2:g} s", alignment=LEFT)
        draw_label(painter, get_strip_below(rect), "now")
        draw_label(painter, get_strip_below(rect), f"+{PLOT_SPAN_S / 2:g} s", alignment=RIGHT)


class PointCloudPage(_EventPage):
    title = "Events as a point cloud"
    subtitle = "FAPNet samples the window, picks well-spread centroids, and groups each one's neighbors."

    def _draw_events(self, painter: QPainter, events: EventDemonstration, time_s: float) -> None:
        points, groups = events.get_cloud(time_s)
        positions = points[:, 1:3] * max(events.sensor_px) / events.sensor_px
        draw_heading(painter, _LEFT_RECT, f"{len(points)} points in space and time")
        draw_panel(painter, _LEFT_RECT)
        self._draw_volume(painter, points, positions)
        draw_label(painter, get_strip_below(_LEFT_RECT, 80), "■ brighter", Color.TARGET, alignment=LEFT)
        draw_label(painter, get_strip_below(_LEFT_RECT, 80), "■ darker", Color.GAZE, alignment=RIGHT)
        draw_heading(painter, _RIGHT_RECT, "{} groups of {}".format(*groups.shape))
        sensor_rect = fit_rect(_RIGHT_RECT, *events.sensor_px)
        draw_panel(painter, sensor_rect)
        if len(points):
            self._draw_groups(painter, sensor_rect, positions, groups)
        draw_label(painter, get_strip_below(_RIGHT_RECT, 80), "Lines join each centroid to its neighbors")

    def _draw_volume(self, painter: QPainter, points: Array, positions: Array) -> None:
        """An oblique projection of x, y and time, whose view angle oscillates as a depth cue."""
        angle_rad = 0.55 + 0.25 * math.sin(0.5 * self._presentation.tracking.clock.now_s())

        def project_points(coordinates: Array) -> Array:
            x, y, depth = (coordinates - 0.5).T
            screen_x = 0.72 * x * math.cos(angle_rad) + 0.5 * depth * math.sin(angle_rad)
            return np.column_stack([0.5 + screen_x, 0.5 + 0.72 * y - 0.16 * depth])

        corners = np.indices((2, 2, 2)).reshape(3, -1).T
        corner_points = list(map(QPointF, *map_points(_LEFT_RECT, project_points(corners)), strict=True))
        set_shape_style(painter, Color.LINE, 3)
        for start_index, end_index in np.argwhere(np.triu(np.abs(corners[:, None] - corners).sum(2) == 1)):
            painter.drawLine(corner_points[start_index], corner_points[end_index])
        time_label_center = (corner_points[-1] + corner_points[-2]) / 2
        draw_label(painter, QRectF(time_label_center.x(), time_label_center.y(), 130, 50), "time")
        projected = project_points(np.column_stack([positions, points[:, 0] + 0.5]))
        draw_dots(painter, _LEFT_RECT, projected[points[:, 3] > 0], Color.TARGET, 8)
        draw_dots(painter, _LEFT_RECT, projected[points[:, 3] < 0], Color.GAZE, 8)

    def _draw_groups(self, painter: QPainter, rect: QRectF, positions: Array, groups: Array) -> None:
        x, y = map_points(rect, positions)
        segments = np.stack(np.broadcast_arrays(x[groups[:, :1]], y[groups[:, :1]], x[groups], y[groups]), -1)[:, 1:]
        brightness = 0.7 if get_appearance().scheme is Scheme.LIGHT else 1.0
        for hue_index in range(GROUP_HUE_COUNT):
            color = QColor.fromHsvF(hue_index / GROUP_HUE_COUNT, 0.65, brightness)
            painter.setPen(QPen(color, 0))  # a cosmetic pen, which Qt draws without a polygon for each line
            painter.drawLines([QLineF(*row) for row in segments[hue_index::GROUP_HUE_COUNT].reshape(-1, 4).tolist()])
            draw_dots(painter, rect, positions[groups[hue_index::GROUP_HUE_COUNT, 1:].ravel()], color, 5)
            draw_dots(painter, rect, positions[groups[hue_index::GROUP_HUE_COUNT, 0]], color, 12)


class WindowComparisonPage(_EventPage):
    title = "Adaptive against fixed windows"
    subtitle = "One network and one recording. The ring is the estimate, and the cross is the label."

    def _draw_events(self, painter: QPainter, events: EventDemonstration, time_s: float) -> None:
        for rect, heading, result in ((_LEFT_RECT, "Adaptive", events.adaptive), (_RIGHT_RECT, "Fixed", events.fixed)):
            if frame := result.get_frame(time_s):
                _draw_event_frame(painter, rect, frame)
                draw_heading(painter, rect, f"{heading}: {_describe_window(frame)}")
            if result.mean_error_px is not None:
                metric_rect = get_strip_below(rect, 84)
                draw_label(painter, metric_rect, f"{result.mean_error_px:.2f} px", Color.GAZE, METRIC_FONT_SIZE_PX)
                caption = f"mean error over {events.duration_s:.0f} s, at 80\u00d760"
                draw_label(painter, get_strip_below(metric_rect, 30), caption)
