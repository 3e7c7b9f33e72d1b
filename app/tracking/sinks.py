"""Delivers a live pipeline's results to one sink, on a dedicated thread."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..capture.source import Frame
from ..core.clock import now_s
from ..core.errors import describe_error
from ..gaze.features import Observation
from ..gaze.steps import PipelineStep
from .sample import GazeSample

if TYPE_CHECKING:
    from ..gaze.extractor import FaceCrops

DEFAULT_MAX_BACKLOG = 30  # one second at 30 Hz; each result references its image
DRAIN_TIMEOUT_S = 5.0


@dataclass(frozen=True)
class FrameResult:
    """The pipeline's outputs for one frame."""

    frame: Frame
    face_crops: FaceCrops | None
    observation: Observation
    sample: GazeSample
    latency_s: float  # from the frame's capture time to its gaze sample
    step_durations_s: Mapping[PipelineStep, float] = field(default_factory=dict)  # of the steps that ran


type Sink = Callable[[FrameResult], None]


class Subscription:
    """A sink and its bounded queue.

    Past `max_backlog` queued results the oldest is discarded, and counted in the next one's `frame.dropped`. A sink
    that raises receives nothing more, and `on_error` receives the message.
    """

    def __init__(self, sink: Sink, max_backlog: int, on_error: Callable[[str], None] | None) -> None:
        self._sink = sink
        self._max_backlog = max_backlog
        self._on_error = on_error
        self._queue: deque[FrameResult] = deque()
        self._condition = threading.Condition()
        self._is_busy = False
        self._drain_deadline_s = math.inf
        self.is_closed = False
        self._thread = threading.Thread(target=self._deliver_results, daemon=True)
        self._thread.start()

    def publish(self, result: FrameResult) -> None:
        """Queue a result without blocking."""
        with self._condition:
            if self.is_closed:
                return
            self._queue.append(result)
            if len(self._queue) > self._max_backlog:
                discarded_result = self._queue.popleft()
                oldest_result = self._queue[0]
                dropped_count = oldest_result.frame.dropped + discarded_result.frame.dropped + 1
                self._queue[0] = replace(oldest_result, frame=replace(oldest_result.frame, dropped=dropped_count))
            self._condition.notify_all()

    def wait_until_idle(self) -> None:
        """Block until the sink has processed every queued result, or the subscription is closed."""
        with self._condition:
            self._condition.wait_for(lambda: self.is_closed or not (self._queue or self._is_busy))

    def close(self, timeout_s: float = DRAIN_TIMEOUT_S) -> None:
        """Accept no more results, and wait up to `timeout_s` for the sink to process those that are queued."""
        with self._condition:
            self.is_closed = True
            self._drain_deadline_s = min(self._drain_deadline_s, now_s() + timeout_s)  # later calls do not extend it
            self._condition.notify_all()
        if threading.current_thread() is not self._thread:
            self._thread.join(max(0, self._drain_deadline_s - now_s()))

    def _deliver_results(self) -> None:
        try:
            while result := self._take_result():
                self._sink(result)
        except Exception as error:
            self.close()
            self._queue.clear()
            message = describe_error(error)
            if self._on_error:
                self._on_error(message)

    def _take_result(self) -> FrameResult | None:
        with self._condition:
            self._is_busy = False
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._queue or self.is_closed)
            self._is_busy = bool(self._queue)
            return self._queue.popleft() if self._queue else None


class CaptureSubscription:
    """A sink of captured frames, called synchronously. If it raises it is closed, and `on_error` gets the message."""

    def __init__(self, sink: Callable[[Frame], None], on_error: Callable[[str], None] | None) -> None:
        self._sink = sink
        self._on_error = on_error
        self._lock = threading.RLock()
        self.is_closed = False

    def publish(self, frame: Frame) -> None:
        try:
            with self._lock:
                if not self.is_closed:
                    self._sink(frame)
        except Exception as error:
            self.close()
            message = describe_error(error)
            if self._on_error:
                self._on_error(message)

    def close(self) -> None:
        """The sink is not called after this returns."""
        with self._lock:
            self.is_closed = True
