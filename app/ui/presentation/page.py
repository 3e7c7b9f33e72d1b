"""The base class of the presentation's pages."""

from PySide6.QtGui import QPainter

from ...application.presentation_controller import PresentationController
from ..common.stage import SIMULATION_BADGE


class Page:
    title = ""
    subtitle = ""
    is_animated = False  # repainted by a timer, instead of for each camera frame

    def __init__(self, presentation: PresentationController) -> None:
        self._presentation = presentation

    def get_badge(self) -> str:
        """Return the simulation label if the page's data is simulated, or else an empty string."""
        return SIMULATION_BADGE if self._presentation.tracking.is_simulated else ""

    def get_key_hint(self) -> str:
        return "B blink  ·  L look away  ·  H hide an eye" if self._presentation.tracking.is_simulated else ""

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError
