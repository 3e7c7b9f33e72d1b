"""Live gaze on a scaled outline of the screen."""

from collections import deque

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from ...core.screen import Screen
from ...tracking.sample import GazeSample
from ..common.canvas import CENTERED, Canvas, fit_rect, map_point, map_rect
from ..common.theme import BODY_TEXT_PX, Color, get_color, scale_px, set_shape_style, set_text_style
from .advice_text import describe_reason

TRAIL_DURATION_S = 0.6


class GazeTrail:
    """The most recent gaze samples. While gaze is missing, it draws the reason and no point."""

    def __init__(self) -> None:
        self._samples: deque[GazeSample] = deque()

    def add_sample(self, sample: GazeSample) -> None:
        self._samples.append(sample)
        while sample.time_s - self._samples[0].time_s > TRAIL_DURATION_S:
            self._samples.popleft()

    def clear(self) -> None:
        self._samples.clear()

    def draw(self, painter: QPainter, screen_rect: QRectF) -> None:
        for fraction in (0.25, 0.5, 0.75):
            for grid_line in (map_rect(screen_rect, (fraction, 0, 0, 1)), map_rect(screen_rect, (0, fraction, 1, 0))):
                painter.fillRect(grid_line.toRect().adjusted(0, 0, 1, 1), get_color(Color.LINE, 0.5))
        if not self._samples:
            return
        latest_sample = self._samples[-1]
        radius = max(scale_px(9), screen_rect.width() / 55)
        if latest_sample.reason or not latest_sample.on_screen:
            set_text_style(painter, Color.MUTED, max(BODY_TEXT_PX, screen_rect.width() / 70))
            painter.drawText(
                screen_rect,
                CENTERED,
                describe_reason(latest_sample.reason) if latest_sample.reason else "Off the screen",
            )
        if not latest_sample.valid:
            return
        for sample in self._samples:
            if sample.on_screen:
                opacity = 0.5 * (1 - (latest_sample.time_s - sample.time_s) / TRAIL_DURATION_S)
                set_shape_style(painter, fill=get_color(Color.GAZE, opacity))
                painter.drawEllipse(map_point(screen_rect, sample.x, sample.y), radius / 4, radius / 4)
        set_shape_style(
            painter, Color.GAZE, max(2, radius / 8), get_color(Color.GAZE, 0.25 if latest_sample.on_screen else 0)
        )
        painter.drawEllipse(map_point(screen_rect, latest_sample.x, latest_sample.y), radius, radius)


def draw_screen(painter: QPainter, area: QRectF, screen: Screen) -> QRectF:
    """Draw the outline of `screen`, centered in `area`, and return its rectangle."""
    screen_rect = fit_rect(area.adjusted(4, 4, -4, -4), screen.width_mm, screen.height_mm)
    # Two fills, because an antialiased outline of this size would dominate the time to paint a frame.
    painter.fillRect(screen_rect.toRect().adjusted(-2, -2, 2, 2), get_color(Color.LINE))
    painter.fillRect(screen_rect.toRect(), get_color(Color.CANVAS))
    return screen_rect


class GazeMap(Canvas):
    def __init__(self, trail: GazeTrail, screen: Screen) -> None:
        super().__init__()
        self.setMinimumSize(100, 80)
        self._trail = trail
        self.tracked_screen = screen

    def draw(self, painter: QPainter, area: QRectF) -> None:
        self._trail.draw(painter, draw_screen(painter, area, self.tracked_screen))
