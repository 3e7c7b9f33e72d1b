"""Shows the calibration target or a prompt. A preview or a gaze point would attract gaze, so both are omitted."""

import math
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from ...application.advice import PositioningAdvisor
from ...core.clock import Clock
from ...targets.tasks import PointsTask
from ...targets.timeline import LEAD_IN_S, Timeline
from ...tracking.sinks import FrameResult
from ..common.canvas import make_square, map_point
from ..common.stage import Stage
from ..common.theme import Color, get_color, get_planet_renderer, set_shape_style
from ..live.advice_text import describe_advice

TARGET_SIZE = 0.05  # a fraction of the screen's shorter side
SHRINK_DURATION_S = 0.5  # a point appears enlarged and shrinks, which directs gaze to its center
INITIAL_SCALE = 2.0
PROGRESS_RING_SCALE = 1.35
INSTRUCTION_DURATION_S = LEAD_IN_S - 0.6
_CONFIRM_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Message(NamedTuple):
    title: str = ""
    detail: str = ""
    key_hint: str = ""


def draw_progress_ring(painter: QPainter, rect: QRectF, fraction: float, opacity: float = 1.0) -> None:
    line_width = max(2.0, rect.width() / 40)
    set_shape_style(painter, get_color(Color.LINE, opacity), line_width)
    painter.drawEllipse(rect)
    set_shape_style(painter, get_color(Color.GAZE, opacity), line_width)
    painter.drawArc(rect, 90 * 16, -round(360 * 16 * min(fraction, 1)))  # in sixteenths of a degree


class TargetStage(Stage):
    confirmed = Signal()  # Space, Enter or a click, during `show_prompt`

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock
        self.advice: str | None = None  # empty if the head position and the lighting are acceptable
        self._advisor = PositioningAdvisor()
        self._timeline: Timeline | None = None
        self._message = _Message()
        self._is_prompting = False
        self._shows_advice = False
        self._dirty_rect = QRect()
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._move_target)
        self.closed.connect(self._timer.stop)

    def show_prompt(self, title: str, detail: str, action: str) -> None:
        """Wait for `confirmed`. `action` completes the phrase "Space to"."""
        self.show_status(title, detail, f"Space to {action}   ·   Esc to cancel", shows_advice=True)
        self._is_prompting = True

    def show_status(
        self, title: str, detail: str = "", key_hint: str = "Esc to cancel", shows_advice: bool = False
    ) -> None:
        self._timeline = None
        self._is_prompting = False
        self._shows_advice = shows_advice
        self._message = _Message(title, detail, key_hint)
        self.setAccessibleDescription(" ".join(self._message))
        self._timer.stop()
        self.update()

    def clear(self) -> None:
        self.show_status("", key_hint="")

    def play_timeline(self, timeline: Timeline) -> None:
        """Animate the target until another `show_` method or `clear` is called."""
        self.clear()
        self._timeline = timeline
        self._timer.start(int(1000 / min(120, max(30, self.refresh_rate_hz))))
        self._move_target()

    def update_advice(self, result: FrameResult) -> None:
        advice = next(map(describe_advice, self._advisor.update(result)), "")
        if advice != self.advice:
            self.advice = advice
            if self._shows_advice:
                self.update()

    def get_progress(self) -> float | None:
        """The fraction shown as a ring around the target, where it does not attract gaze. None shows no ring."""
        return None

    def describe_task(self, timeline: Timeline, task_index: int) -> str:
        position = f"{task_index + 1} of {len(timeline.tasks)}   ·   " if len(timeline.tasks) > 1 else ""
        return position + timeline.tasks[task_index].title

    def _move_target(self) -> None:
        if self._timeline is None:
            return
        self._position = position = self._timeline.get_position(min(self.clock.now_s(), self._timeline.end_s - 1e-6))
        task = self._timeline.tasks[position.task_index]
        scale = 1.0
        if position.task_time_s < 0:
            scale += 0.12 * math.sin(2 * math.pi * position.task_time_s)
        elif isinstance(task, PointsTask):
            scale += (INITIAL_SCALE - 1) * max(0, 1 - position.task_time_s % task.dwell_s / SHRINK_DURATION_S) ** 2
        side = scale * TARGET_SIZE * min(self.width(), self.height())
        self._target_rect = make_square(map_point(QRectF(self.rect()), *position.point), side)
        # Repainting only around the target maintains the frame rate on a 4K screen.
        repaint_rect = make_square(self._target_rect.center(), PROGRESS_RING_SCALE * side + 10).toAlignedRect()
        self.update(self._dirty_rect)
        self._dirty_rect = self.rect() if position.task_time_s < 0 else repaint_rect
        self.update(self._dirty_rect)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        if self._timeline:
            self._draw_target(painter, self._timeline)
            return
        self.draw_text(painter, self._message.title, 0.41, 0.05, Color.TEXT, bold=True)
        self.draw_text(painter, self._message.detail.replace(". ", ".\n"), 0.52, 0.028, Color.MUTED)
        self.draw_text(painter, self._message.key_hint, 0.75, 0.026, Color.GAZE)
        if self._shows_advice:
            get_planet_renderer().render(painter, make_square(map_point(area, 0.5, 0.26), 0.13 * area.height()))
            if self.advice is not None:
                color = Color.TARGET if self.advice else Color.GOOD
                self.draw_text(painter, self.advice or "Good position", 0.65, 0.03, color)

    def _draw_target(self, painter: QPainter, timeline: Timeline) -> None:
        task_index, task_time_s, (_, target_y) = self._position
        if task_time_s + LEAD_IN_S < INSTRUCTION_DURATION_S:
            text_y = 0.31 if abs(target_y - 0.5) < 0.1 else 0.46
            self.draw_text(painter, timeline.tasks[task_index].instruction, text_y, 0.036, Color.TEXT, bold=True)
            self.draw_text(painter, self.describe_task(timeline, task_index), text_y + 0.07, 0.026, Color.MUTED)
        if (progress := self.get_progress()) is not None:
            ring_rect = make_square(self._target_rect.center(), PROGRESS_RING_SCALE * self._target_rect.width())
            draw_progress_ring(painter, ring_rect, progress, opacity=0.7)
        get_planet_renderer().render(painter, self._target_rect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._is_prompting and not event.isAutoRepeat() and event.key() in _CONFIRM_KEYS:
            self.confirmed.emit()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._is_prompting:
            self.confirmed.emit()
