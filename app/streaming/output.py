"""The protocols of an output, and of the application that handles its clients' requests."""

from typing import NamedTuple, Protocol

from ..calibration.profile import Profile, Setup
from ..core.clock import Clock
from ..core.screen import Screen
from ..targets.timeline import Timeline
from ..tracking.sinks import FrameResult


class Output(Protocol):
    """A sink that stores nothing. Its constructor raises FoveateError if it cannot start."""

    def publish(self, result: FrameResult) -> None: ...

    def list_clients(self) -> list[str]: ...

    def close(self) -> None: ...


class PixelRectangle(NamedTuple):
    """A monitor's position and size on the desktop, in the window system's pixels."""

    left: int
    top: int
    width: int
    height: int

    def to_pixels(self, x: float, y: float) -> tuple[float, float]:
        return self.left + x * (self.width - 1), self.top + y * (self.height - 1)

    def to_screen_point(self, x_px: float, y_px: float) -> tuple[float, float]:
        return (x_px - self.left) / (self.width - 1), (y_px - self.top) / (self.height - 1)


class OutputHost(Protocol):
    """The application that owns the outputs. Any thread may call it."""

    @property
    def screen(self) -> Screen: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def setup(self) -> Setup | None:
        """None while nothing is tracked."""

    @property
    def monitor_px(self) -> PixelRectangle: ...

    @property
    def is_busy(self) -> bool:
        """True during a calibration or a recording, which no output may interrupt."""

    def add_marker(self, text: str, origin: str) -> None: ...

    def learn(self, x: float, y: float) -> None:
        """Add a calibration sample that labels the latest frame with the screen point (`x`, `y`)."""

    def clear_learning(self) -> None: ...

    def begin_calibration(self, timeline: Timeline) -> bool:
        """Prepare for a client's calibration. Returns False if none is possible now."""

    def show_calibration(self, is_visible: bool) -> None:
        """Whether the application draws the targets; otherwise the client does."""

    def end_calibration(self, profile: Profile | None, failure: str = "") -> bool:
        """Activate `profile`; None restores the previous one. Returns False if the user has cancelled."""
