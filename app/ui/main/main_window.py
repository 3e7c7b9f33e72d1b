"""The main window: the three steps, the live view and the event panel."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QScreen
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSplitter, QStackedWidget, QWidget

from ...application.app_controller import AppController, Step
from ...application.calibration_run import CalibrationPlan, CalibrationRun
from ...application.drift_run import DriftRun
from ...application.settings import Settings
from ...application.source_controller import SourceStatus
from ...application.target_run import RunPhase, TargetRun
from ...capture.camera import Camera
from ...events.sample_recording import SAMPLE_RECORDING_PATH
from ...targets.tasks import Task
from ...tracking.drift import DriftVerdict
from ...tracking.sinks import FrameResult
from ..calibration.result_dialog import ResultDialog
from ..calibration.run_stage import RunStage
from ..common.appearance import AppearanceActions
from ..common.dispatcher import QtDispatcher
from ..common.monitors import MonitorSelection
from ..common.theme import appearance_notifier, scale_px
from ..common.widgets import (
    MessageBanner,
    create_button,
    create_column,
    create_even_row,
    format_sentence,
    limit_to_screen,
)
from ..events.event_panel import EventPanel
from ..live.bubble import Bubble
from ..live.dashboard import Dashboard
from ..live.gaze_stage import GazeStage
from .calibration_step import CalibrationCard, describe_profile_error
from .guide import Guide
from .setup_step import SetupStep
from .status_page import StatusPage
from .step_card import COLUMN_WIDTH_PX, StepCard, StepColumn
from .use_step import UseStep

if TYPE_CHECKING:
    from ..presentation.presentation_stage import PresentationStage

EVENT_PANEL_FRACTION = 0.38  # of the width beside the steps, while a recording is open


class MainWindow(QWidget):
    """Shows an `AppController`, and is the `WindowContext` of the panels that it hosts."""

    def __init__(
        self,
        settings: Settings,
        custom_tasks: Sequence[Task] = (),
        model: Path | None = None,
        pupil_model: Path | None = None,
    ) -> None:
        super().__init__(windowTitle="Foveate")
        self.settings = settings
        self.monitors = MonitorSelection(settings)
        self.monitors.remember_reported_sizes()
        monitor = self.monitors.current
        self.controller = AppController(
            QtDispatcher(), settings, monitor.screen, monitor.identifier, custom_tasks, model
        )
        self.tracking = self.controller.tracking
        self.banner = MessageBanner()
        self.setup_step = SetupStep(self.controller, self.monitors)
        self.calibration_step = CalibrationCard(self.controller)
        self.use_step = UseStep(self.controller, self)
        self.study_panel = self.use_step.study_panel
        self.dashboard = Dashboard(monitor.screen)
        self.status_page = StatusPage(self.controller)
        self.event_panel = EventPanel(pupil_model)
        self.gaze_stage = GazeStage(self.dashboard.trail)
        self.bubble = Bubble()
        self.run_stage: RunStage | None = None
        self.result_dialog: ResultDialog | None = None
        self.guide: Guide | None = None
        self.presentation_stage: PresentationStage | None = None
        self._pupil_model = pupil_model
        self._is_guide_pending = False
        self._build_layout()
        self._connect_signals()
        self.controller.sources.refresh_cameras()
        self._show_state()

    @property
    def monitor(self) -> QScreen:
        return self.monitors.current.qt_screen

    @property
    def calibration_plan(self) -> CalibrationPlan:
        return self.controller.calibration_options.plan

    def show_message(self, message: str, is_warning: bool = True) -> None:
        self.banner.show_message(message, is_warning)

    def begin_activity(self, cancel: Callable[[str], None]) -> None:
        self.show_message("")
        self.controller.begin_activity(cancel)

    def end_activity(self) -> None:
        self.controller.end_activity()

    def open_guide(self) -> None:
        self.guide = self.guide or Guide(self, self.controller, self.monitors)
        self.guide.open_first_page()

    def open_presentation(self, event_path: Path | None = None) -> None:
        """Requires a tracked source. Without `event_path`, it uses the event panel's file or the bundled one."""
        from ..presentation.presentation_stage import PresentationStage

        open_recording = self.event_panel.replay.tracking
        event_path = event_path or (open_recording.path if open_recording else SAMPLE_RECORDING_PATH)
        self.presentation_stage = PresentationStage(self, event_path, self._pupil_model)

    def schedule_first_run_guide(self) -> None:
        """Open the guide when a camera first delivers a frame, unless it has been shown before."""
        self._is_guide_pending = not self.settings.get("guided", False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.controller.cancel_activity()
        self.use_step.shut_down()
        self.event_panel.shut_down()
        self.controller.close()

    def _build_layout(self) -> None:
        self.step_column = StepColumn(
            {
                Step.SET_UP: StepCard(1, "Set up", self.setup_step),
                Step.CALIBRATE: StepCard(2, "Calibrate", self.calibration_step),
                Step.USE: StepCard(3, "Use", self.use_step),
            }
        )
        self._view_button = create_button("View ▾")
        self._view_button.setMenu(self._build_view_menu())
        self.present_button = create_button("&Present")
        self.present_button.setToolTip("Full-screen pages that explain the methods to an audience.")
        self._sidebar = QWidget()
        self._sidebar.setLayout(
            create_column(self.step_column, create_even_row(self._view_button, self.present_button))
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.dashboard)
        self._pages.addWidget(self.status_page)
        live_layout = create_column(self.banner, self._pages, spacing=10)
        live_layout.setStretch(1, 1)
        live_area = QWidget()
        live_area.setLayout(live_layout)
        self._splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=10)
        self._splitter.addWidget(live_area)
        self._splitter.addWidget(self.event_panel)
        self._splitter.setStretchFactor(0, 1)
        self.event_panel.setVisible(self.event_panel_action.isChecked())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 10, 10, 10)
        layout.setSpacing(10)
        layout.addWidget(self._sidebar)
        layout.addWidget(self._splitter, 1)
        self._apply_zoom()
        self.resize(limit_to_screen(QSize(scale_px(1400), scale_px(760))))

    def _build_view_menu(self) -> QMenu:
        self.appearance_actions = actions = AppearanceActions(self.settings, self)
        self.addActions(actions.zoom_actions)
        menu = QMenu(self)
        menu.addActions(list(actions.scheme_actions.values()))
        menu.addSeparator()
        menu.addActions(actions.zoom_actions)
        menu.addSeparator()
        self.event_panel_action = menu.addAction("Event camera panel")
        self.event_panel_action.setCheckable(True)
        self.event_panel_action.setChecked(self.settings.get("event_panel", True))
        return menu

    def _connect_signals(self) -> None:
        controller = self.controller
        controller.changed.connect(self._show_state)
        controller.run_started.connect(self._show_run)
        controller.sources.failed.connect(self._show_error)
        controller.profiles.failed.connect(self._show_error)
        self.tracking.started.connect(self._open_pending_guide)
        self.tracking.stopping.connect(self._clear_live_views)
        self.tracking.frame_tracked.connect(self._show_result)
        self.monitors.changed.connect(self._apply_monitor)
        self.present_button.clicked.connect(lambda: self.open_presentation())
        self.setup_step.guide_button.clicked.connect(self.open_guide)
        self.calibration_step.profile_selector.activated.connect(lambda: self.show_message(""))
        self.use_step.full_screen_button.clicked.connect(lambda: self.gaze_stage.open_on(self.monitor))
        self.use_step.bubble_box.toggled.connect(lambda: self.bubble.hide())
        self.event_panel_action.toggled.connect(self._set_event_panel_visible)
        self.event_panel.recording_opened.connect(self._widen_event_panel)
        appearance_notifier.changed.connect(self._apply_zoom)

    def _show_state(self) -> None:
        controller = self.controller
        next_step = controller.next_step
        has_profile = self.tracking.profile is not None
        for step, summary, is_done in (
            (Step.SET_UP, self.setup_step.get_summary(), self.tracking.is_tracking),
            (Step.CALIBRATE, self.calibration_step.get_summary(), has_profile),
            (Step.USE, self.use_step.get_summary(), False),
        ):
            self.step_column.cards[step].show_status(summary, step is next_step, is_done)
        self.step_column.set_next_step(next_step)
        self._sidebar.setEnabled(not controller.is_busy)
        self.present_button.setEnabled(self.tracking.is_tracking)
        self.dashboard.set_source(self.tracking.source, controller.sources.screen)
        self.gaze_stage.badge = self.dashboard.preview.badge
        has_source = controller.sources.status in (SourceStatus.STARTING, SourceStatus.TRACKING)
        self._pages.setCurrentWidget(self.dashboard if has_source and not controller.is_busy else self.status_page)
        self.status_page.show_state()
        if controller.is_busy:
            self.dashboard.clear()
            self.bubble.hide()
            self.gaze_stage.close()

    def _show_result(self, result: FrameResult) -> None:
        if self.controller.is_busy:
            self.status_page.show_state()
            return
        self.dashboard.show_result(result)
        if self.gaze_stage.isVisible():
            self.gaze_stage.update()
            self.bubble.hide()
        elif self.use_step.bubble_box.isChecked():
            self.bubble.show_sample(result.sample, self.monitor)

    def _clear_live_views(self, error_message: str) -> None:
        self.show_message("")
        self.dashboard.clear()
        self.bubble.hide()
        self.gaze_stage.close()

    def _show_run(self, run: TargetRun) -> None:
        self.show_message("")
        if isinstance(run, CalibrationRun) and run.plan.needs_review:
            self.result_dialog = ResultDialog(self, self.controller, run)
        self.run_stage = RunStage(run, self.monitor, _get_run_title(run))
        run.finished.connect(lambda: self._report_run(run))

    def _report_run(self, run: TargetRun) -> None:
        self.run_stage = None
        self.result_dialog = None
        if run.phase is RunPhase.COMPLETED:
            self.show_message(_describe_outcome(run), is_warning=False)

    def _show_error(self, message: str) -> None:
        self.show_message(format_sentence(message))

    def _open_pending_guide(self) -> None:
        if self._is_guide_pending and isinstance(self.tracking.source, Camera):
            self._is_guide_pending = False
            self.open_guide()

    def _apply_monitor(self) -> None:
        self.controller.cancel_activity("the monitor was changed or unplugged")
        self.monitors.remember_reported_sizes()
        self.controller.sources.set_screen(self.monitors.current.screen, self.monitors.current.identifier)

    def _apply_zoom(self) -> None:
        self._sidebar.setFixedWidth(scale_px(COLUMN_WIDTH_PX))
        self.step_column.expand_cards()

    def _set_event_panel_visible(self, is_visible: bool) -> None:
        self.settings.set("event_panel", is_visible)
        self.event_panel.setVisible(is_visible)

    def _widen_event_panel(self) -> None:
        width = self.width() - self._sidebar.width()
        panel_width = max(self.event_panel.width(), round(EVENT_PANEL_FRACTION * width))
        self._splitter.setSizes([width - panel_width, panel_width])


def _get_run_title(run: TargetRun) -> str:
    if isinstance(run, CalibrationRun):
        return "Calibration" if run.plan.tasks else "Accuracy check"
    return "Drift correction"


def _describe_outcome(run: TargetRun) -> str:
    if isinstance(run, DriftRun) and run.drift:
        if run.drift.verdict is DriftVerdict.DRIFTED:
            return f"Gaze was {run.drift.error_deg:.1f}° off, and has been corrected. The saved profile is unchanged."
        return f"Gaze was only {run.drift.error_deg:.1f}° off, so nothing was changed."
    profile = run.tracking.profile
    error_text = describe_profile_error(profile) if profile else ""
    return f"Calibrated. {error_text}." if error_text else "Calibrated."
