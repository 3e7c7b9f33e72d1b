"""The live pipeline: one frame source, one tracker, and any number of sinks."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING

from ..capture.feed import Feed
from ..capture.source import Frame, FrameSource
from ..core.errors import describe_error
from ..gaze.reason import Reason
from .sinks import DEFAULT_MAX_BACKLOG, DRAIN_TIMEOUT_S, CaptureSubscription, FrameResult, Sink, Subscription

if TYPE_CHECKING:
    from .tracker import Tracker


class _ObservedSource:
    """A frame source that passes each frame to `on_frame` before its consumer receives it."""

    def __init__(self, source: FrameSource, on_frame: Callable[[Frame], None]) -> None:
        self.camera = source.camera
        self.clock = source.clock
        self._source = source
        self._on_frame = on_frame

    def stream_frames(self) -> Generator[Frame]:
        with closing(self._source.stream_frames()) as frames:
            for frame in frames:
                self._on_frame(frame)
                yield frame


class LivePipeline:
    """Tracks a source on its own thread, from `start` until `stop` or the source's end.

    `make_tracker`, which is slow, and `on_end` run on that thread. `on_end` receives the error message, or an empty
    string if the source ended or the pipeline was stopped, after the sinks have processed their last results.

    On a real-time clock no sink delays tracking or another sink. On any other clock, the next frame is read only after
    every sink has returned, so that none is dropped and a run is reproducible. A repeated image is not a new
    sample, and no sink receives its result.
    """

    def __init__(
        self, source: FrameSource, make_tracker: Callable[[], Tracker], on_end: Callable[[str], None] = lambda _: None
    ) -> None:
        self.source = source
        self.clock = source.clock
        self._make_tracker = make_tracker
        self._on_end = on_end
        self._feed: Feed | None = None
        self._subscriptions: tuple[Subscription, ...] = ()
        self._capture_subscriptions: tuple[CaptureSubscription, ...] = ()
        self._subscriptions_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def add_sink(
        self, sink: Sink, *, max_backlog: int = DEFAULT_MAX_BACKLOG, on_error: Callable[[str], None] | None = None
    ) -> Subscription:
        """Deliver each later result to `sink` until the subscription is closed. Any thread may call this."""
        subscription = Subscription(sink, max_backlog, on_error)
        with self._subscriptions_lock:
            self._subscriptions = (
                *(existing for existing in self._subscriptions if not existing.is_closed),
                subscription,
            )
        return subscription

    def add_capture_sink(
        self, sink: Callable[[Frame], None], *, on_error: Callable[[str], None] | None = None
    ) -> CaptureSubscription:
        """Call `sink` on the capture thread with each later frame, tracked or not. It must not block."""
        subscription = CaptureSubscription(sink, on_error)
        with self._subscriptions_lock:
            open_subscriptions = (existing for existing in self._capture_subscriptions if not existing.is_closed)
            self._capture_subscriptions = (*open_subscriptions, subscription)
        return subscription

    def start(self) -> None:
        self._feed = Feed(_ObservedSource(self.source, self._publish_frame))
        self._thread.start()

    def stop(self) -> None:
        """Stop tracking and close every subscription. A sink must not call this."""
        if self._feed:
            self._feed.close()
            if not self.clock.is_realtime:  # the tracking thread may be waiting for a blocked sink
                self._thread.join(DRAIN_TIMEOUT_S)
                self._close_subscriptions()
            self._thread.join()
        self._close_subscriptions()

    def _run(self) -> None:
        assert self._feed is not None
        message = ""
        try:
            with closing(self._feed):
                self._track_frames(self._feed, self._make_tracker())
        except Exception as error:  # a thread that ended silently would leave the last gaze sample displayed
            message = describe_error(error)
        self._close_subscriptions()
        self._on_end(message)

    def _publish_frame(self, frame: Frame) -> None:
        for subscription in self._capture_subscriptions:
            subscription.publish(frame)

    def _track_frames(self, feed: Feed, tracker: Tracker) -> None:
        for frame in feed:
            observation, sample = tracker.track(frame.image_bgr, frame.time_s)
            if sample.reason is Reason.REPEATED:
                continue
            latency_s = self.clock.now_s() - frame.time_s
            result = FrameResult(
                frame, tracker.extractor.face_crops, observation, sample, latency_s, tracker.step_durations_s
            )
            for subscription in self._subscriptions:
                subscription.publish(result)
                if not self.clock.is_realtime:
                    subscription.wait_until_idle()

    def _close_subscriptions(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
