"""Runs the stand: starts a visit for each seated person, and discards all of their data when they leave."""

from pathlib import Path

from ..capture.source import FrameSource
from ..core.screen import Screen
from ..tracking.presence import PresenceDetector
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult
from .dispatch import Dispatcher
from .signals import Signal
from .simulated_visitors import SimulatedVisitors
from .source_controller import SourceController
from .stand_visit import Visit
from .tracking_controller import TrackingController


class StandController:
    """Manages the current `Visit`. It writes no file."""

    def __init__(
        self, dispatcher: Dispatcher, source: FrameSource, screen: Screen, monitor: str, model: Path | None = None
    ) -> None:
        self.visit_changed = Signal[()]()  # `visit`, or its phase
        self.tracking = TrackingController(dispatcher, model)
        self.sources = SourceController(self.tracking, screen, monitor)
        self.visit: Visit | None = None
        self.latest_sample: GazeSample | None = None
        self._presence = PresenceDetector()
        self._visitor_count = 0
        self.tracking.frame_tracked.connect(self._process_frame)
        self.tracking.stopping.connect(lambda _: self.reset())
        self.sources.select_source(source)

    def reset(self) -> None:
        """Discard the visit. A person who is still seated is then greeted as a new visitor."""
        self._presence = PresenceDetector()
        self.latest_sample = None
        self._set_visit(None)

    def close(self) -> None:
        self.sources.close()
        self.tracking.close()

    def _process_frame(self, result: FrameResult) -> None:
        self.latest_sample = result.sample
        self._presence.update(result.sample, result.observation)
        if self.visit and (not self._presence.is_present or self._presence.visitor_count != self._visitor_count):
            self._set_visit(None)
        elif self.visit:
            self.visit.update(result.sample)
        elif self._presence.is_present:
            self._visitor_count = self._presence.visitor_count
            self._set_visit(Visit(self.tracking, result.sample.time_s))

    def _set_visit(self, visit: Visit | None) -> None:
        if self.visit:
            self.visit.close()
            self.tracking.reset_participant()
        self.visit = visit
        if visit:
            visit.changed.connect(self.visit_changed.emit)
        if isinstance(self.sources.source, SimulatedVisitors):
            self.sources.source.visit = visit
        self.visit_changed.emit()
