"""A window that covers one monitor and closes on Esc."""

import math
import sys

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QCloseEvent, QColor, QKeyEvent, QPainter, QPaintEvent, QScreen

from .canvas import CENTERED, Canvas
from .theme import Color, Paint, Scheme, get_color, override_appearance, set_text_style

SIMULATION_BADGE = "Simulated participant"
MIN_TEXT_PX = 14


def get_monitor_size_px(monitor: QScreen) -> tuple[int, int]:
    scale = monitor.devicePixelRatio()
    return _unscale_length(monitor.size().width(), scale), _unscale_length(monitor.size().height(), scale)


def _unscale_length(logical_px: int, scale: float) -> int:
    """Several physical lengths round to `logical_px`. Panel sizes are the ones with the most factors of 2 and 5."""
    candidates = range(math.ceil((logical_px - 0.5) * scale), math.floor((logical_px + 0.5) * scale) + 1)
    return max(candidates, key=lambda length_px: math.gcd(length_px, 160), default=round(logical_px * scale))


class Stage(Canvas):
    """A full-screen canvas whose font sizes scale with the monitor, not with the zoom."""

    closed = Signal()
    scheme: Scheme | None = Scheme.DARK  # None follows the theme

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Foveate")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.badge = ""
        self.refresh_rate_hz = 60.0

    def open_on(self, monitor: QScreen) -> None:
        # Stored, because PySide would delete a QScreen returned by `self.screen()` along with this widget.
        self.refresh_rate_hz = monitor.refreshRate()
        self.setScreen(monitor)
        if sys.platform == "darwin":
            # Native full screen opens a Space, which stays black while the window is hidden, and excludes the notch.
            self.setWindowFlags(Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint)
            self.setAttribute(Qt.WidgetAttribute.WA_ContentsMarginsRespectsSafeArea, False)
            self.setGeometry(monitor.geometry())
            self.show()
        else:
            self.setGeometry(monitor.geometry())
            self.showFullScreen()
        self.activateWindow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with override_appearance(self.scheme, zoom=1.0):
            super().paintEvent(event)

    def get_background_color(self) -> QColor:
        return get_color(Color.CANVAS)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, self.get_background_color())
        self.draw_badge(painter, area)

    def draw_badge(self, painter: QPainter, area: QRectF) -> None:
        if self.badge:
            set_text_style(painter, Color.TARGET, max(MIN_TEXT_PX, area.height() / 54))
            painter.drawText(area.adjusted(12, 6, 0, 0), self.badge)

    def draw_text(self, painter: QPainter, text: str, y: float, size: float, color: Paint, bold: bool = False) -> None:
        """Draw centered text. `y` is a fraction of the height, and `size` of the shorter side."""
        set_text_style(painter, color, max(MIN_TEXT_PX, size * min(self.height(), self.width())), bold)
        rect = QRectF(0.1 * self.width(), (y - 0.1) * self.height(), 0.8 * self.width(), 0.2 * self.height())
        painter.drawText(rect, CENTERED, text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()
