"""The pages that show the sample filter and FPGC's training."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from ...application.calibration_run import CalibrationRun
from ...application.target_run import RunPhase
from ...calibration.messages import describe_drop_rule
from ...calibration.sample_filter import DropRule, FilterResult
from ...targets.timeline import get_total_duration_s
from ..calibration.validation_view import draw_validation
from ..common.canvas import make_square, map_point
from ..common.theme import Color, get_color, get_planet_renderer, override_appearance
from ..common.widgets import format_sentence
from ..live.advice_text import describe_reason
from ..live.gaze_map import draw_screen
from ..live.preview import draw_frame
from .drawing import (
    DETAIL_ZOOM,
    HEADING_PX,
    LEFT,
    RIGHT,
    draw_bar,
    draw_curve,
    draw_dots,
    draw_heading,
    draw_label,
    draw_panel,
    draw_y_axis,
    get_strip_above,
    get_strip_below,
)
from .page import Page

_RULE_COLORS: dict[DropRule | None, Color] = {
    None: Color.GAZE,
    DropRule.REACTION_TIME: Color.DISABLED,
    DropRule.NO_FACE: Color.TEXT,
    DropRule.EYES_CLOSED: Color.GOOD,
    DropRule.NOT_FOLLOWING: Color.TARGET,
    DropRule.FAR_FROM_TARGET: Color.ALERT,
}
MAX_DOTS_PER_TARGET = 10  # more would overlap, and slow each repaint
_START_HINT = "Press Space to calibrate"


def _describe_run(run: CalibrationRun | None) -> str:
    if run is None or run.phase in (RunPhase.READY, RunPhase.CANCELLED):
        return _START_HINT
    if run.phase is RunPhase.FAILED:
        return format_sentence(run.error_message)
    if run.playback and run.playback.pause_reason:
        return f"Paused: {describe_reason(run.playback.pause_reason).lower()}"
    if run.phase is RunPhase.REVIEWING:
        return "Finished"
    activity = "Checking accuracy on new targets" if run.phase is RunPhase.VALIDATING else "Collecting samples"
    return f"{activity}: {run.remaining_s:.0f} s left"


class _CalibrationPage(Page):
    def get_key_hint(self) -> str:
        if not self._presentation.tracking.can_calibrate:
            return "Calibration needs a camera or the simulated participant"
        return "  ·  ".join(filter(None, ("Space calibrate", super().get_key_hint())))


class FilterPage(_CalibrationPage):
    title = "Which samples can be trusted?"
    subtitle = "Each square is one frame's uncalibrated gaze. Rules reject those that missed the target."

    def draw(self, painter: QPainter) -> None:
        presentation = self._presentation
        run = presentation.run
        screen_rect = draw_screen(painter, QRectF(70, 205, 1160, 640), presentation.tracking.screen)
        filter_result = presentation.filter_result
        if run and filter_result:
            self._draw_samples(painter, screen_rect, run, filter_result)
        if run and run.playback:
            target = run.playback.timeline.get_position(presentation.tracking.clock.now_s()).point
            get_planet_renderer().render(painter, make_square(map_point(screen_rect, *target), 84))
        draw_label(painter, QRectF(70, 905, 1160, 90), _describe_run(run), Color.TEXT)
        if presentation.latest_result:
            draw_frame(painter, QRectF(1290, 209, 560, 330), presentation.latest_result, mirrored=False)
        self._draw_counts(painter, filter_result)

    def _draw_samples(
        self, painter: QPainter, screen_rect: QRectF, run: CalibrationRun, filter_result: FilterResult
    ) -> None:
        """Draw each sample on the screen, and on a time strip below it."""
        samples = filter_result.samples.unmirror()
        rules = np.array([rule or "" for rule in filter_result.rules])
        points = samples.features.estimate.clip(0.01, 0.99)
        draw_dots(painter, screen_rect, samples.targets, get_color(Color.LINE), 6)
        strip_rect = QRectF(screen_rect.left(), 865, screen_rect.width(), 36)
        painter.fillRect(strip_rect, get_color(Color.CANVAS))
        duration_s = max(get_total_duration_s(run.plan.tasks), np.ptp(samples.time_s))
        strip_x = 0.015 + 0.97 * (samples.time_s - samples.time_s[0]) / duration_s
        strip_points = np.column_stack([strip_x, np.where(rules == "", 0.25, 0.75)])
        for rule in sorted(_RULE_COLORS, key=lambda rule: rule is not DropRule.REACTION_TIME):
            color = _RULE_COLORS[rule]
            rule_mask = rules == (rule or "")
            draw_dots(
                painter, screen_rect, points[rule_mask], color, 15 if rule not in (None, DropRule.REACTION_TIME) else 11
            )
            draw_dots(painter, strip_rect, strip_points[rule_mask], color, 14)

    def _draw_counts(self, painter: QPainter, filter_result: FilterResult | None) -> None:
        dropped_counts = filter_result.dropped_counts if filter_result else {}
        kept_count = len(filter_result.kept) if filter_result else 0
        for index, (rule, color) in enumerate(_RULE_COLORS.items()):
            row_rect = QRectF(1290, 565 + 70 * index, 560, 64)
            painter.fillRect(QRectF(row_rect.left(), row_rect.center().y() - 15, 30, 30), get_color(color))
            name = describe_drop_rule(rule).capitalize() if rule else "Kept"
            draw_label(painter, row_rect.adjusted(46, 0, 0, 0), name, Color.TEXT, alignment=LEFT)
            draw_label(
                painter,
                row_rect,
                str(dropped_counts.get(rule, 0) if rule else kept_count),
                Color.TEXT,
                HEADING_PX,
                RIGHT,
            )


class TrainingPage(_CalibrationPage):
    title = "Calibration learns this person"
    subtitle = "A linear stage removes most of the error. FPGC, a small network, then trains on the rest."

    def draw(self, painter: QPainter) -> None:
        run = self._presentation.run
        self._draw_losses(painter, QRectF(190, 250, 1660, 210), run)
        screen = self._presentation.tracking.screen
        result = run.result if run else None
        calibrator_suffix = f" with {result.profile.calibrator.name}" if result and result.profile else ""
        for left, heading, validation in (
            (70, "Before", result and result.uncalibrated_validation),
            (990, f"After{calibrator_suffix}", result and result.validation),
        ):
            area = QRectF(left, 555, 860, 440)
            if validation:
                with override_appearance(zoom=DETAIL_ZOOM):
                    draw_validation(painter, area, validation, screen, MAX_DOTS_PER_TARGET)
                heading += f": {validation.quality.accuracy_cm:.1f} cm"
            else:
                draw_label(painter, draw_screen(painter, area, screen), _describe_run(run))
            draw_heading(painter, area, heading)

    def _draw_losses(self, painter: QPainter, rect: QRectF, run: CalibrationRun | None) -> None:
        draw_panel(painter, rect)
        draw_heading(painter, rect, "FPGC's error during training", LEFT)
        if run is None or not run.training_errors_cm:
            if run and run.training_progress is not None:
                draw_label(painter, rect, "Starting…")
            elif run and run.phase is RunPhase.REVIEWING:
                draw_label(painter, rect, format_sentence(run.error_message or "these samples do not allow training"))
            else:
                draw_label(painter, rect, "Training starts when the samples are collected")
            return
        errors_cm = np.array(run.training_errors_cm)
        limit_cm = max(0.1, np.ceil(10 * errors_cm.max()) / 10)
        draw_y_axis(painter, rect, [(0, "0"), (1, f"{limit_cm:.1f} cm")])
        progress = 1.0 if run.training_progress is None else max(0.05, run.training_progress)
        steps = np.linspace(0, progress, len(errors_cm))
        for column, (name, color) in enumerate((("Training", Color.GAZE), ("Held out", Color.TARGET))):
            draw_curve(painter, rect, steps, errors_cm[:, column] / limit_cm, color)
            legend_rect = get_strip_above(rect).adjusted(0, 0, -400 * (1 - column), 0)
            draw_label(painter, legend_rect, f"{name} {errors_cm[-1, column]:.2f} cm", color, alignment=RIGHT)
        if run.training_progress is not None:
            draw_bar(painter, get_strip_below(rect, 8).translated(0, 6), run.training_progress, Color.MUTED)
