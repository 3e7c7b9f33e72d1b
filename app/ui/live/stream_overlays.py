"""The outputs' on-screen overlays: a client's calibration targets, and the pointer's dwell countdown."""

import sys
from collections.abc import Callable

from PySide6.QtGui import QScreen

from ...application.stream_controller import OutputKind, StreamController
from ...streaming.output import PixelRectangle
from ...streaming.pointer.output import DesktopOutput
from ...tracking.sinks import FrameResult
from ..calibration.target_stage import TargetStage
from ..common.stage import SIMULATION_BADGE, get_monitor_size_px
from .pointer_ring import PointerRing


def get_monitor_rectangle(monitor: QScreen) -> PixelRectangle:
    """Qt scales a monitor's size but not its origin. macOS itself addresses the desktop in scaled points."""
    geometry = monitor.geometry()
    size = (geometry.width(), geometry.height()) if sys.platform == "darwin" else get_monitor_size_px(monitor)
    return PixelRectangle(geometry.x(), geometry.y(), *size)


class StreamOverlays:
    def __init__(self, streams: StreamController, get_monitor: Callable[[], QScreen]) -> None:
        self._streams = streams
        self._get_monitor = get_monitor
        self.stage: TargetStage | None = None
        self.ring = PointerRing()
        streams.host.calibration_changed.connect(self._update_stage)
        streams.tracking.frame_tracked.connect(self._update_ring)
        streams.tracking.stopping.connect(lambda _: self.ring.hide())
        streams.changed.connect(self.ring.hide)

    def _update_stage(self) -> None:
        host = self._streams.host
        timeline = host.timeline if host.shows_targets else None
        if timeline and not self.stage:
            self.stage = stage = TargetStage(host.clock)
            stage.badge = SIMULATION_BADGE if self._streams.tracking.is_simulated else ""
            stage.closed.connect(self._handle_stage_closed)
            stage.open_on(self._get_monitor())
            stage.play_timeline(timeline)
        elif self.stage and not timeline:
            stage, self.stage = self.stage, None
            stage.close()

    def _handle_stage_closed(self) -> None:
        if self.stage:  # closed by the user
            self._streams.tracking.dispatcher.post(self._streams.host.cancel_calibration)

    def _update_ring(self, _: FrameResult) -> None:
        if isinstance(output := self._streams.outputs.get(OutputKind.DESKTOP), DesktopOutput):
            self.ring.show_progress(output.dwell_progress)
