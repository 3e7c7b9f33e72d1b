"""The full-screen window of presenter mode."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QColor, QGuiApplication, QKeyEvent, QMouseEvent, QPainter

from ...application.presentation_controller import PresentationController
from ...application.target_run import RunPhase
from ...capture.simulated import Behavior
from ..calibration.run_stage import RunStage
from ..common.canvas import fit_rect
from ..common.context import WindowContext
from ..common.stage import Stage
from ..common.theme import Color, Scheme, get_appearance, get_color
from .calibration_pages import FilterPage, TrainingPage
from .drawing import LEFT, PAGE_RECT, RIGHT, draw_label
from .event_pages import AdaptiveWindowPage, PointCloudPage, WindowComparisonPage
from .pipeline_page import PipelinePage

FRAME_INTERVAL_MS = 33
_PAGE_TYPES = (PipelinePage, FilterPage, TrainingPage, AdaptiveWindowPage, PointCloudPage, WindowComparisonPage)
_PAGE_STEPS: dict[int, int] = {Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_PageUp: -1}
_BEHAVIORS: dict[int, Behavior] = {
    Qt.Key.Key_B: Behavior.EYES_CLOSED,
    Qt.Key.Key_L: Behavior.LOOKING_AWAY,
    Qt.Key.Key_H: Behavior.RIGHT_EYE_HIDDEN,
}


class PresentationStage(Stage):
    """Opens on construction as the window's activity, on a monitor other than the tracked one if there is one."""

    def __init__(self, context: WindowContext, event_path: Path, pupil_model: Path | None) -> None:
        super().__init__()
        self._context = context
        self.scheme = get_appearance().scheme
        self.presentation = PresentationController(context.tracking, event_path, pupil_model)
        self.pages = [page_type(self.presentation) for page_type in _PAGE_TYPES]
        self.page_index = 0
        self.run_stage: RunStage | None = None
        self._is_closed = False
        self._animation_timer = QTimer(self, interval=FRAME_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._animation_timer.timeout.connect(self.update)
        self.presentation.changed.connect(self._repaint_for_frame)
        context.begin_activity(self._cancel_presentation)
        other_monitors = [monitor for monitor in QGuiApplication.screens() if monitor != context.monitor]
        self._has_own_monitor = bool(other_monitors)
        self.show_page(0)
        self.open_on(next(iter(other_monitors), context.monitor))

    def show_page(self, index: int) -> None:
        self.page_index = min(max(index, 0), len(self.pages) - 1)
        page = self.pages[self.page_index]
        self.setAccessibleDescription(page.title)
        if any(upcoming_page.is_animated for upcoming_page in self.pages[self.page_index : self.page_index + 2]):
            self.presentation.load_events()
        if page.is_animated:
            self._animation_timer.start()
        else:
            self._animation_timer.stop()
        self.update()

    def get_background_color(self) -> QColor:
        return get_color(Color.CARD if self.scheme is Scheme.LIGHT else Color.WINDOW)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        page_rect = fit_rect(area, PAGE_RECT.width(), PAGE_RECT.height())
        painter.translate(page_rect.topLeft())
        painter.scale(*[page_rect.width() / PAGE_RECT.width()] * 2)
        page = self.pages[self.page_index]
        title_rect = QRectF(70, 36, 1780, 84)
        draw_label(painter, title_rect, page.title, Color.TEXT, 64, LEFT)
        draw_label(painter, title_rect, page.get_badge(), Color.TARGET, alignment=RIGHT)
        draw_label(painter, QRectF(70, 120, 1780, 54), page.subtitle, alignment=LEFT)
        footer_rect = QRectF(70, 1010, 1780, 54)
        draw_label(painter, footer_rect, page.get_key_hint(), alignment=LEFT)
        draw_label(painter, footer_rect, f"Esc  ·  ←  {self.page_index + 1} / {len(self.pages)}  →", alignment=RIGHT)
        page.draw(painter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in _PAGE_STEPS:
            self.show_page(self.page_index + _PAGE_STEPS[key])
        elif key in _BEHAVIORS:
            self.presentation.trigger_behavior(_BEHAVIORS[key])
        elif key == Qt.Key.Key_T:
            self.scheme = Scheme.DARK if self.scheme is Scheme.LIGHT else Scheme.LIGHT
            self.update()
        elif key == Qt.Key.Key_Space and not event.isAutoRepeat():
            if self.pages[self.page_index].is_animated:
                self.presentation.toggle_event_playback()
            else:
                self.start_calibration()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.show_page(self.page_index + (1 if event.button() is Qt.MouseButton.LeftButton else -1))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The target stage has the keyboard focus during a calibration, and handles only Esc and Space."""
        if not isinstance(event, QKeyEvent) or event.type() is not QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Space):
            return False
        self.keyPressEvent(event)
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._animation_timer.stop()
            self.presentation.close()
            self._context.end_activity()
        super().closeEvent(event)

    def _cancel_presentation(self, cause: str) -> None:
        self.close()

    def _repaint_for_frame(self) -> None:
        if not self.pages[self.page_index].is_animated:
            self.update()

    def start_calibration(self) -> None:
        """A simulated participant needs no targets on display, so with one monitor the page stays visible."""
        run = self.presentation.run
        is_running = run and run.phase in (RunPhase.COLLECTING, RunPhase.FITTING, RunPhase.VALIDATING)
        if is_running or not self._context.tracking.can_calibrate:
            return
        run = self.presentation.create_run()
        if self._has_own_monitor or not self._context.tracking.is_simulated:
            self.run_stage = RunStage(run, self._context.monitor)
            self.run_stage.installEventFilter(self)
        run.start()
        self.show_page(_PAGE_TYPES.index(FilterPage))
