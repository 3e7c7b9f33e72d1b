"""A ring on the desktop at the gaze point. It is transparent to input."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QGuiApplication, QPainter, QScreen

from ...tracking.sample import GazeSample
from ..common.canvas import map_point
from ..common.theme import Color, get_color, set_shape_style
from .ring_window import RingWindow

DIAMETER_PX = 90
RING_WIDTH_PX = 5


def can_position_windows() -> bool:
    """Wayland does not let a client choose a window's position."""
    return not QGuiApplication.platformName().startswith("wayland")


class Bubble(RingWindow):
    def __init__(self) -> None:
        super().__init__(DIAMETER_PX, RING_WIDTH_PX)

    def show_sample(self, sample: GazeSample, monitor: QScreen) -> None:
        """Hides the ring unless `sample` is on the screen."""
        if sample.on_screen:
            self.move(map_point(QRectF(monitor.geometry()), sample.x, sample.y).toPoint() - self.rect().center())
        self.setVisible(sample.on_screen)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, get_color(Color.CANVAS))
        set_shape_style(painter, Color.GAZE, RING_WIDTH_PX - 2)
        radius = (DIAMETER_PX - RING_WIDTH_PX) / 2
        painter.drawEllipse(area.center(), radius, radius)
