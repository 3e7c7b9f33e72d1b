"""The sole owner of the frame source, the live pipeline and the tracker's state."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
from threadpoolctl import threadpool_limits

from ..calibration.profile import Profile
from ..capture.camera import Camera
from ..capture.simulated import SimulatedParticipant
from ..capture.source import FrameSource
from ..capture.video import VideoFile
from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.screen import Screen
from ..targets.timeline import Timeline
from ..tracking.live import LivePipeline
from ..tracking.sinks import DEFAULT_MAX_BACKLOG, FrameResult, Sink, Subscription
from .dispatch import Dispatcher
from .signals import Signal

if TYPE_CHECKING:
    from ..tracking.state import TrackerState
    from ..tracking.tracker import Tracker


class SinkRegistration:
    """A sink that is subscribed to each successive pipeline, until `close` or until it raises."""

    def __init__(self, sink: Sink, max_backlog: int, on_error: Callable[[str], None] | None) -> None:
        self._sink = sink
        self._max_backlog = max_backlog
        self._on_error = on_error
        self._subscription: Subscription | None = None
        self.is_closed = False

    def subscribe(self, pipeline: LivePipeline) -> None:
        self._subscription = pipeline.add_sink(self._sink, max_backlog=self._max_backlog, on_error=self._report_error)

    def close(self) -> None:
        """Wait for the sink to process its queued results."""
        self.is_closed = True
        if self._subscription:
            self._subscription.close()

    def _report_error(self, message: str) -> None:
        self.is_closed = True
        if self._on_error:
            self._on_error(message)


class _Connection:
    """One source's pipeline and tracker."""

    def __init__(
        self, source: FrameSource, make_tracker: Callable[[], Tracker], on_end: Callable[[_Connection, str], None]
    ) -> None:
        self.tracker: Tracker | None = None
        self.is_closed = False
        self.result_handled = threading.Semaphore(0)

        def make_and_store_tracker() -> Tracker:
            self.tracker = make_tracker()
            return self.tracker

        self.pipeline = LivePipeline(source, make_and_store_tracker, lambda message: on_end(self, message))


class TrackingController:
    """Call it, and receive its signals, on the dispatcher's thread. Only `close` blocks.

    On a simulated clock the next frame is read only after `frame_tracked` has been handled.
    """

    def __init__(self, dispatcher: Dispatcher, model: Path | None = None) -> None:
        self.started = Signal[()]()  # before the first `frame_tracked` of a source
        self.frame_tracked = Signal[FrameResult]()
        self.stopping = Signal[str]()  # the error message, if any; `source` and `state` are still set
        self.state_changed = Signal[()]()  # also after tracking starts or stops
        self.marker_received = Signal[str, float, str]()  # text, time on `clock`, origin; emitted by the outputs
        self.dispatcher = dispatcher
        self.model = model
        self.source: FrameSource | None = None
        self.is_tracking = False
        self.is_busy = False  # a calibration or a recording is in progress; any thread may read this
        self._connection: _Connection | None = None
        self._registrations: list[SinkRegistration] = []
        # One thread, so that a camera is released before the next pipeline opens it.
        self._lifecycle_executor = ThreadPoolExecutor(max_workers=1)

    @property
    def clock(self) -> Clock:
        return self.source.clock if self.source else SYSTEM_CLOCK

    @property
    def tracker(self) -> Tracker:
        """Requires `is_tracking`. Change its state only through `set_state`."""
        assert self._connection and self._connection.tracker
        return self._connection.tracker

    @property
    def state(self) -> TrackerState:
        """Requires `is_tracking`."""
        return self.tracker.state

    @property
    def profile(self) -> Profile | None:
        return self.state.profile if self.is_tracking else None

    @property
    def is_simulated(self) -> bool:
        return isinstance(self.source, SimulatedParticipant)

    @property
    def can_calibrate(self) -> bool:
        """A person in a video cannot follow targets."""
        return self.is_tracking and not isinstance(self.source, VideoFile)

    def set_state(self, state: TrackerState) -> None:
        self.tracker.state = state
        self.state_changed.emit()

    def set_profile(self, profile: Profile | None) -> None:
        """Raises FoveateError if `profile` belongs to another model, camera or screen."""
        if self.is_tracking:
            self.set_state(self.state.with_profile(profile))

    def reset_participant(self, profile: Profile | None = None) -> None:
        """Discard the tracker's state for the current participant, and track the next with `profile`."""
        if self.is_tracking:
            self.tracker.reset(profile)
            self.state_changed.emit()

    def announce_timeline(self, timeline: Timeline | None) -> None:
        """Make a simulated participant follow the targets on display. Other sources are unaffected."""
        if isinstance(self.source, SimulatedParticipant):
            self.source.follow_timeline(timeline)

    def add_sink(
        self, sink: Sink, *, max_backlog: int = DEFAULT_MAX_BACKLOG, on_error: Callable[[str], None] | None = None
    ) -> SinkRegistration:
        """Deliver the results of this and every later source to `sink`. It and `on_error` run on their own thread."""
        registration = SinkRegistration(sink, max_backlog, on_error)
        self._registrations = [*(entry for entry in self._registrations if not entry.is_closed), registration]
        if self._connection:
            registration.subscribe(self._connection.pipeline)
        return registration

    @property
    def pipeline(self) -> LivePipeline:
        """The current source's pipeline, for subscriptions that end with it. Requires `source`."""
        assert self._connection
        return self._connection.pipeline

    def start(self, source: FrameSource, screen: Screen, monitor: str = "", profile: Profile | None = None) -> None:
        """Replace the source. `monitor` is the name that profiles are bound to."""
        self.stop()
        self.source = source
        self.screen = screen
        if isinstance(source, Camera):
            source.request_permission()
        if isinstance(source, SimulatedParticipant):
            source.screen = screen

        def make_tracker() -> Tracker:
            from ..tracking.tracker import Tracker  # imports ONNX Runtime, which would delay the window

            # On arrays this small, the idle threads of OpenCV and BLAS only spin, which delays the sinks and the GUI.
            cv2.setNumThreads(1)
            threadpool_limits(1)
            screen_mm = screen.width_mm, screen.height_mm
            return Tracker(screen_mm, profile, camera=source.camera, monitor=monitor, model=self.model)

        self._connection = connection = _Connection(source, make_tracker, self._post_end)
        for registration in self._registrations:
            if not registration.is_closed:
                registration.subscribe(connection.pipeline)
        connection.pipeline.add_sink(lambda result: self._post_result(connection, result))
        self._lifecycle_executor.submit(connection.pipeline.start)

    def stop(self, error_message: str = "") -> None:
        connection = self._connection
        if connection is None or connection.is_closed:
            return
        connection.is_closed = True
        self.stopping.emit(error_message)
        self._connection = None
        self.source = None
        self.is_tracking = False
        connection.result_handled.release()
        self._lifecycle_executor.submit(connection.pipeline.stop)
        self.state_changed.emit()

    def close(self) -> None:
        """Stop, and wait until the source is released and the sinks have processed their results."""
        self.stop()
        self._lifecycle_executor.submit(lambda: None).result()

    def _post_result(self, connection: _Connection, result: FrameResult) -> None:
        """Blocks the sink's thread, so that its bounded queue is the only one that grows."""
        if not connection.is_closed:
            self.dispatcher.post(lambda: self._emit_result(connection, result))
            connection.result_handled.acquire()

    def _emit_result(self, connection: _Connection, result: FrameResult) -> None:
        try:
            if not connection.is_closed and not self.is_tracking:
                self.is_tracking = True
                self.started.emit()
                self.state_changed.emit()
            if not connection.is_closed:
                self.frame_tracked.emit(result)
        finally:
            connection.result_handled.release()

    def _post_end(self, connection: _Connection, error_message: str) -> None:
        self.dispatcher.post(lambda: None if connection.is_closed else self.stop(error_message))
