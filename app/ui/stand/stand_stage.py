"""Draws the idle screen and each phase of a visit."""

import math
from itertools import cycle
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QImage, QKeyEvent, QPainter, QScreen

from ...analysis.heatmap import colorize_heatmap
from ...application.event_replay import EventReplay
from ...application.source_controller import SourceStatus
from ...application.stand_controller import StandController
from ...application.stand_visit import Visit, VisitPhase
from ...tracking.sinks import FrameResult
from ..calibration.run_stage import show_pause
from ..calibration.target_stage import TargetStage, draw_progress_ring
from ..common.canvas import fit_rect, make_square, map_point, map_rect, to_qimage
from ..common.stage import SIMULATION_BADGE, get_monitor_size_px
from ..common.theme import Color, get_color, get_planet_renderer, set_shape_style, set_text_style
from ..common.widgets import format_sentence
from ..common.worker import Worker
from ..events.frame_view import draw_frame
from .content import StandContent, load_image
from .idle_screen import IdleAnimation

IDLE_FRAME_INTERVAL_MS = 33
_STATIC_PHASES = (VisitPhase.CALIBRATING, VisitPhase.IMAGE, VisitPhase.RESULT)  # not repainted for each frame


class StandStage(TargetStage):
    """Closing it closes `stand`."""

    def __init__(self, stand: StandController, content: StandContent, pupil_model: Path | None = None) -> None:
        super().__init__(stand.tracking.clock)
        self._stand = stand
        self._content = content
        self._image_paths = cycle(content.image_paths)
        self._image: QImage | None = None
        self._heatmap_image: QImage | None = None
        self._image_worker = Worker()
        self._idle_animation = IdleAnimation()
        self._event_replay = EventReplay(pupil_model)
        self._event_replay.open(content.event_path)
        self.badge = SIMULATION_BADGE if stand.tracking.is_simulated else ""
        self._idle_timer = QTimer(self, interval=IDLE_FRAME_INTERVAL_MS)
        self._idle_timer.timeout.connect(self._advance_idle_screen)
        stand.visit_changed.connect(self._show_visit)
        stand.tracking.frame_tracked.connect(self._show_result)
        self._show_visit()

    def open_on(self, monitor: QScreen) -> None:
        self._monitor_size_px = QSize(*get_monitor_size_px(monitor))
        super().open_on(monitor)

    def get_progress(self) -> float | None:
        return self._stand.visit.calibration.progress if self._stand.visit else None

    def _show_visit(self) -> None:
        visit = self._stand.visit
        playback = visit.calibration.playback if visit else None
        if playback and playback.pause_reason:
            show_pause(self, playback.pause_reason, key_hint="")
        elif playback:
            self.play_timeline(playback.timeline)
        else:
            self.clear()
        self.setAccessibleDescription(visit.phase.name if visit else "IDLE")
        heatmap_s = visit.heatmap_s if visit else None
        self._heatmap_image = None if heatmap_s is None else to_qimage(colorize_heatmap(heatmap_s))
        if visit is None:
            self._idle_timer.start()
        else:
            self._idle_timer.stop()
            if visit.phase is VisitPhase.GAME_INTRO:
                self._load_next_image()

    def _load_next_image(self) -> None:
        """If the file has become unreadable, the previous image is retained."""
        path = next(self._image_paths)
        self._image_worker = Worker(lambda _: load_image(path, self._monitor_size_px))
        self._image_worker.succeeded.connect(self._set_image)
        self._image_worker.start()

    def _set_image(self, image: QImage) -> None:
        self._image = image
        self.update()

    def _show_result(self, result: FrameResult) -> None:
        if visit := self._stand.visit:
            self.update_advice(result)
            if visit.phase not in _STATIC_PHASES:
                self.update()

    def _advance_idle_screen(self) -> None:
        self._idle_animation.advance(self.clock.now_s(), self._stand.latest_sample)
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        match visit := self._stand.visit:
            case None:
                self._draw_idle_screen(painter, area)
            case Visit(phase=VisitPhase.GREETING):
                detail = f"Then follow the planet with your eyes, for {visit.calibration.duration_s:.0f} seconds."
                self._draw_instruction(painter, area, visit, "Hello. Sit comfortably", detail)
            case Visit(phase=VisitPhase.RETRYING):
                detail = format_sentence(visit.calibration.error_message).replace(". ", ".\n")
                self._draw_instruction(painter, area, visit, "Let's try that again", detail)
            case Visit(phase=VisitPhase.GAME_INTRO):
                detail = "Rest your eyes on each one until its ring closes."
                self._draw_instruction(painter, area, visit, "Catch the planets", detail)
            case Visit(phase=VisitPhase.GAME):
                self._draw_game(painter, area, visit)
            case Visit(phase=VisitPhase.IMAGE_INTRO):
                title = f"You caught {visit.game.caught_count}"
                self._draw_instruction(painter, area, visit, title, "Now look at a picture, however you like.")
            case Visit(phase=VisitPhase.IMAGE | VisitPhase.RESULT):
                self._draw_image(painter, area, visit)

    def _draw_idle_screen(self, painter: QPainter, area: QRectF) -> None:
        self._idle_animation.draw(painter, area)
        self._draw_logo(painter, area)
        self.draw_text(painter, "Play with your eyes alone", 0.16, 0.085, Color.TEXT, bold=True)
        sources = self._stand.sources
        errors = [sources.error_message] if sources.status is SourceStatus.STOPPED else []
        errors += self._event_replay.messages if self._event_replay.has_failed else []
        if errors:
            self.draw_text(painter, format_sentence(errors[0]), 0.73, 0.035, Color.TARGET)
        else:
            self.draw_text(painter, "Sit down. It takes a minute.", 0.75, 0.055, Color.GAZE, bold=True)
        self.draw_text(painter, "Nothing about you is stored or sent.", 0.83, 0.028, Color.MUTED)
        self._draw_event_replay(painter, area)

    def _draw_event_replay(self, painter: QPainter, area: QRectF) -> None:
        replay = self._event_replay
        is_ready = replay.tracking and replay.tracking.is_complete and replay.available_s
        if is_ready and (event_frame := replay.get_frame(self.clock.now_s() % replay.available_s)):
            badge = "Simulated eye" if replay.is_simulated else ""
            sensor_rect = fit_rect(map_rect(area, (0.8, 0.74, 0.19, 0.24)), *event_frame.sensor_px)
            painter.fillRect(sensor_rect.adjusted(-2, -2, 2, 2), get_color(Color.LINE))
            draw_frame(painter, sensor_rect, event_frame, badge)
            set_text_style(painter, Color.MUTED, max(12, area.height() / 46))
            alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            caption = "An event camera sees only what changes.\nThe ring is the pupil that Foveate finds."
            painter.drawText(map_rect(area, (0.3, 0.88, 0.49, 0.1)), alignment, caption)

    def _draw_logo(self, painter: QPainter, area: QRectF) -> None:
        if logo := self._content.logo:
            bounds = map_rect(area, (0.025, 0.83, 0.2, 0.13))
            rect = fit_rect(bounds, logo.width(), logo.height())
            rect.moveBottomLeft(bounds.bottomLeft())
            if logo.hasAlphaChannel() and self._content.is_logo_dark:
                margin = area.height() / 70
                set_shape_style(painter, fill="white")
                painter.drawRoundedRect(rect.adjusted(-margin, -margin, margin, margin), margin, margin)
            painter.drawImage(rect, logo)

    def _draw_instruction(self, painter: QPainter, area: QRectF, visit: Visit, title: str, detail: str) -> None:
        planet_rect = make_square(map_point(area, 0.5, 0.28), 0.13 * area.height())
        ring_rect = make_square(planet_rect.center(), 1.5 * planet_rect.width())
        draw_progress_ring(painter, ring_rect, visit.elapsed_s / visit.phase_duration_s)
        get_planet_renderer().render(painter, planet_rect)
        self.draw_text(painter, title, 0.49, 0.07, Color.TEXT, bold=True)
        self.draw_text(painter, detail, 0.61, 0.036, Color.MUTED)
        if visit.phase in (VisitPhase.GREETING, VisitPhase.RETRYING):
            self.draw_text(painter, self.advice or "", 0.75, 0.034, Color.TARGET)
        self._draw_logo(painter, area)

    def _draw_game(self, painter: QPainter, area: QRectF, visit: Visit) -> None:
        short_side_px = min(area.width(), area.height())
        center = map_point(area, *visit.game.planet_point)
        draw_progress_ring(painter, make_square(center, 0.2 * short_side_px), visit.game.dwell_progress)
        get_planet_renderer().render(painter, make_square(center, 0.12 * short_side_px))
        score_text = f"{visit.game.caught_count} caught   ·   {math.ceil(visit.phase_duration_s - visit.elapsed_s)} s"
        self.draw_text(painter, score_text, 0.05, 0.036, Color.TEXT)
        if (sample := self._stand.latest_sample) and sample.on_screen:
            set_shape_style(painter, fill=get_color(Color.GAZE, 0.3))
            painter.drawEllipse(make_square(map_point(area, sample.x, sample.y), 0.05 * short_side_px))

    def _draw_image(self, painter: QPainter, area: QRectF, visit: Visit) -> None:
        if image := self._image:
            image_rect = fit_rect(area, image.width(), image.height())
            painter.fillRect(image_rect, "white")  # background for transparent images
            painter.drawImage(image_rect, image)
        if visit.phase is VisitPhase.RESULT:
            painter.fillRect(area, get_color(Color.CANVAS, 0.35))
            if self._heatmap_image:
                painter.drawImage(area, self._heatmap_image)
            painter.fillRect(map_rect(area, (0, 0.92, 1, 0.08)), get_color(Color.CANVAS, 0.85))
            title = "This is where you looked" if self._heatmap_image else "Your eyes could not be seen"
            caption = f"{title}. It is erased when you leave.   Space: next visitor"
            self.draw_text(painter, caption, 0.96, 0.03, Color.TEXT)
        self.draw_badge(painter, area)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc does not close the stand, since a visitor may press it."""
        if event.key() == Qt.Key.Key_Q and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.close()
        elif event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Escape):
            self._stand.reset()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._stand.close()
        self._idle_timer.stop()
        self._event_replay.shut_down()
        super().closeEvent(event)
