"""The first-run guide: camera, monitor, screen size and seating position, followed by a calibration."""

import math
from enum import IntEnum

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QSlider, QStackedWidget, QVBoxLayout, QWidget

from ...application.advice import PositioningAdvisor
from ...application.app_controller import AppController
from ...application.calibration_run import make_quick_plan
from ...application.source_controller import SourceStatus
from ...core.screen import SCREEN_SIDE_LIMITS_MM
from ...tracking.sinks import FrameResult
from ..common.monitors import MonitorSelection
from ..common.stage import SIMULATION_BADGE
from ..common.theme import scale_px
from ..common.widgets import (
    MessageBanner,
    create_button,
    create_column,
    create_label,
    create_row,
    format_sentence,
    limit_to_screen,
)
from ..live.advice_text import describe_advice
from ..live.preview import Preview
from .card_outline import CardOutline
from .selectors import MonitorSelector, SourceSelector

SIZE_TOLERANCE_MM = 2
SLIDER_RANGE_MM = (180, 1200)  # extended if the screen lies near or beyond a limit


class GuidePage(IntEnum):
    CAMERA = 0
    MONITOR = 1
    SIZE = 2
    SEAT = 3


_PAGE_TEXTS = {
    GuidePage.CAMERA: (
        "Which camera?",
        "Choose the one at the screen that you will look at. Its images stay on this computer. Turn off automatic "
        "framing and eye contact effects, such as Center Stage and Studio Effects.",
    ),
    GuidePage.MONITOR: ("Which monitor?", "Choose the one that you will look at. This window moves to it."),
    GuidePage.SIZE: (
        "Is the screen's size right?",
        "Hold a bank card against the outline. If they differ, move the slider.",
    ),
    GuidePage.SEAT: (
        "Sit as you usually do",
        "Bring your face into the oval, about an arm's length away, with the light in front of you.",
    ),
}


class Guide(QDialog):
    def __init__(self, parent: QWidget, controller: AppController, monitors: MonitorSelection) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Setting up")
        self._controller = controller
        self._monitors = monitors
        self._advisor = PositioningAdvisor()
        self._counter_label = create_label(style="muted")
        self._title_label = create_label(style="title")
        self._detail_label = create_label(wrap=True)
        self._error_banner = MessageBanner()
        self._source_selector = SourceSelector(controller.sources)
        self._monitor_selector = MonitorSelector(monitors)
        self._monitor_label = create_label(style="figure")
        self._monitor_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._width_slider = QSlider(Qt.Orientation.Horizontal)
        self._width_slider.setAccessibleName("The screen's width")
        self._size_label = create_label(wrap=True)
        self._card_outline = CardOutline()
        self._advice_label = create_label(wrap=True)
        self._advice_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self._advice_label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._previews = {GuidePage.CAMERA: Preview(), GuidePage.SEAT: Preview()}
        self._skip_button = create_button("Skip")
        self._back_button = create_button("Back")
        self._quick_button = create_button(f"Quick calibration, {make_quick_plan().duration_s:.0f} s")
        self.next_button = create_button("Next", primary=True)
        self.next_button.setDefault(True)
        self._build_layout()
        self.next_button.clicked.connect(self._advance_page)
        self._quick_button.clicked.connect(self._start_quick_calibration)
        self._back_button.clicked.connect(lambda: self._show_page(GuidePage(self.page - 1)))
        self._skip_button.clicked.connect(self.reject)
        self.finished.connect(lambda: controller.settings.set("guided", True))
        self._width_slider.valueChanged.connect(self._show_size)
        monitors.changed.connect(self._move_to_monitor)
        controller.changed.connect(self._show_state)
        controller.tracking.frame_tracked.connect(self._show_result)

    @property
    def page(self) -> GuidePage:
        return GuidePage(self._pages.currentIndex())

    def open_first_page(self) -> None:
        self.show()
        self._show_page(GuidePage.CAMERA)

    def _build_layout(self) -> None:
        self._pages = QStackedWidget()
        for widgets in (
            (self._source_selector, self._previews[GuidePage.CAMERA]),
            (self._monitor_selector, self._monitor_label),
            (self._width_slider, self._size_label, self._card_outline),
            (self._advice_label, self._previews[GuidePage.SEAT]),
        ):
            page_layout = create_column(*widgets)
            page_layout.setStretch(len(widgets) - 1, 1)
            page = QWidget()
            page.setLayout(page_layout)
            self._pages.addWidget(page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 14, 24, 14)
        layout.setSpacing(8)
        layout.addLayout(create_row(self._title_label, self._counter_label))
        layout.addWidget(self._detail_label)
        layout.addWidget(self._error_banner)
        layout.addWidget(self._pages, 1)
        layout.addLayout(create_row(self._skip_button, None, self._back_button, self._quick_button, self.next_button))
        self.resize(limit_to_screen(QSize(scale_px(760), scale_px(620))))

    def _advance_page(self) -> None:
        if self.page is GuidePage.SEAT:
            self.accept()
            self._controller.start_calibration(self._controller.calibration_options.plan)
            return
        if self.page is GuidePage.SIZE:
            size_mm = self._get_slider_size_mm()
            if abs(self._monitors.current.screen.size_mm - size_mm).max() > SIZE_TOLERANCE_MM:
                self._monitors.set_size(*size_mm)
        self._show_page(GuidePage(self.page + 1))

    def _start_quick_calibration(self) -> None:
        self.accept()
        self._controller.start_quick_calibration()

    def _show_page(self, page: GuidePage) -> None:
        self._pages.setCurrentIndex(page)
        title, detail = _PAGE_TEXTS[page]
        self._counter_label.setText(f"Step {page + 1} of {len(GuidePage)}")
        self._title_label.setText(title)
        self._detail_label.setText(detail)
        self._move_to_monitor()
        self._show_state()
        (self._source_selector, self._monitor_selector, self._width_slider, self.next_button)[page].setFocus()

    def _move_to_monitor(self) -> None:
        """The card outline has its physical size only on the selected monitor."""
        if self.page not in (GuidePage.MONITOR, GuidePage.SIZE):
            return
        monitor = self._monitors.current
        self._monitor_label.setText(f"This is\n{monitor.title}")
        self.move(monitor.qt_screen.availableGeometry().center() - self.rect().center())
        width_mm = round(monitor.screen.width_mm)
        maximum_mm = min(max(SLIDER_RANGE_MM[1], 2 * width_mm), int(SCREEN_SIDE_LIMITS_MM[1]))
        self._width_slider.setRange(min(SLIDER_RANGE_MM[0], width_mm), maximum_mm)
        self._width_slider.setValue(width_mm)
        self._show_size()

    def _get_slider_size_mm(self) -> tuple[int, int]:
        """Pixels are square, so the width determines the height."""
        width_mm = self._width_slider.value()
        size_px = self._monitors.current.qt_screen.size()
        return width_mm, round(width_mm * size_px.height() / size_px.width())

    def _show_size(self) -> None:
        width_mm, height_mm = self._get_slider_size_mm()
        diagonal_in = math.hypot(width_mm, height_mm) / 25.4
        self._size_label.setText(
            f"{width_mm} \u00d7 {height_mm} mm: a {diagonal_in:.1f}-inch screen. The arrow keys adjust it finely."
        )
        self._card_outline.set_scale(self._monitors.current.qt_screen.size().width() / width_mm)

    def _show_state(self) -> None:
        if not self.isVisible():
            return
        controller = self._controller
        has_failed = controller.sources.status is SourceStatus.STOPPED
        self._error_banner.show_message(format_sentence(controller.sources.error_message) if has_failed else "")
        for preview in self._previews.values():
            preview.badge = SIMULATION_BADGE if controller.tracking.is_simulated else ""
            if not controller.tracking.is_tracking:
                preview.show_result(None)
        if not controller.tracking.is_tracking:
            self._advice_label.clear()
        is_last_page = self.page is GuidePage.SEAT
        was_next_enabled = self.next_button.isEnabled()
        self._back_button.setVisible(self.page is not GuidePage.CAMERA)
        self._quick_button.setVisible(is_last_page)
        self._quick_button.setEnabled(controller.can_calibrate)
        self.next_button.setEnabled(controller.can_calibrate or self.page in (GuidePage.MONITOR, GuidePage.SIZE))
        duration_s = controller.calibration_options.plan.duration_s
        self.next_button.setText(f"Calibrate, {duration_s:.0f} s" if is_last_page else "Next")
        if is_last_page and not was_next_enabled:  # a disabled button loses the focus
            self.next_button.setFocus()

    def _show_result(self, result: FrameResult) -> None:
        if self.isVisible() and self.page in self._previews:
            self._previews[self.page].show_result(result)
            self._advisor.update(result)
            advice = "\n".join(map(describe_advice, self._advisor.image_advice[:2]))
            has_face = result.observation.features is not None
            self._advice_label.setText(advice or ("The light and the frame rate are good." if has_face else ""))
