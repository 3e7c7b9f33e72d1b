"""Live gaze at its true position on the screen."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from ..common.stage import Stage
from ..common.theme import Color
from .gaze_map import GazeTrail


class GazeStage(Stage):
    def __init__(self, trail: GazeTrail) -> None:
        super().__init__()
        self._trail = trail

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        self.draw_text(painter, "Esc to return", 0.965, 0.018, Color.MUTED)
        self._trail.draw(painter, area)
