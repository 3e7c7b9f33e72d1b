"""Executes the requests of the outputs' clients on the tracking controller."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from ..calibration.profile import Profile, Setup
from ..core.clock import Clock
from ..core.errors import FoveateError
from ..core.screen import ASSUMED_SCREEN_MM, Screen
from ..streaming.output import PixelRectangle
from ..targets.timeline import Timeline
from .signals import Signal
from .tracking_controller import TrackingController

if TYPE_CHECKING:
    from ..tracking.state import TrackerState
    from ..tracking.tracker import Tracker

MIN_LEARN_INTERVAL_S = 0.05  # each sample acquires the tracker's lock, so a high rate would delay tracking


def _discard_learned_samples(tracker: Tracker) -> None:
    if tracker.learned_sample_count:  # a reset also restarts the face search
        tracker.reset(tracker.profile)


class StreamHost:
    """The `streaming.output.OutputHost`. Any thread may call it, and its signals arrive on the dispatcher's."""

    def __init__(self, tracking: TrackingController, monitor_px: PixelRectangle) -> None:
        self.calibration_changed = Signal[()]()
        self.calibration_failed = Signal[str]()
        self.monitor_px = monitor_px
        self.setup: Setup | None = None
        self.timeline: Timeline | None = None  # of a client's calibration
        self.shows_targets = False
        self._tracking = tracking
        self._tracker: Tracker | None = None
        self._learning_executor = ThreadPoolExecutor(max_workers=1)  # `Tracker.learn` waits for the current frame
        self._last_learn_s = -math.inf
        self._calibration_lock = threading.Lock()
        self._is_calibrating = False
        self._previous_state: TrackerState | None = None
        tracking.state_changed.connect(self._update_setup)
        tracking.stopping.connect(lambda _: self.cancel_calibration())
        self._update_setup()

    @property
    def screen(self) -> Screen:
        return self._tracking.screen if self._tracking.source else Screen(*ASSUMED_SCREEN_MM)

    @property
    def clock(self) -> Clock:
        return self._tracking.clock

    @property
    def is_busy(self) -> bool:
        return self._is_calibrating or self._tracking.is_busy

    def add_marker(self, text: str, origin: str) -> None:
        time_s = self.clock.now_s()
        text = text.encode(errors="replace").decode()  # JSON allows a lone surrogate, which no file could store
        self._post_if_tracking(lambda: self._tracking.marker_received.emit(text, time_s, origin))

    def learn(self, x: float, y: float) -> None:
        time_s = self.clock.now_s()
        if (tracker := self._tracker) and not self.is_busy and abs(time_s - self._last_learn_s) >= MIN_LEARN_INTERVAL_S:
            self._last_learn_s = time_s
            self._learning_executor.submit(tracker.learn, x, y)

    def clear_learning(self) -> None:
        if (tracker := self._tracker) and not self.is_busy:
            self._learning_executor.submit(_discard_learned_samples, tracker)

    def begin_calibration(self, timeline: Timeline) -> bool:
        with self._calibration_lock:
            if self.is_busy or not self._tracking.source:
                return False
            self._is_calibrating = True
        self._tracking.dispatcher.post(lambda: self._enter_calibration(timeline))
        return True

    def show_calibration(self, is_visible: bool) -> None:
        self.shows_targets = is_visible
        self._tracking.dispatcher.post(self.calibration_changed.emit)

    def end_calibration(self, profile: Profile | None, failure: str = "") -> bool:
        was_calibrating = self._clear_calibrating()
        if was_calibrating:
            self._tracking.dispatcher.post(lambda: self._leave_calibration(profile, failure))
        return was_calibrating

    def cancel_calibration(self) -> None:
        """Call on the dispatcher's thread. The client receives a result without valid points."""
        if self._clear_calibrating():
            self._leave_calibration(None, "")

    def _clear_calibrating(self) -> bool:
        with self._calibration_lock:
            was_calibrating = self._is_calibrating
            self._is_calibrating = False
        return was_calibrating

    def _post_if_tracking(self, callback: Callable[[], object]) -> None:
        self._tracking.dispatcher.post(lambda: self._tracking.is_tracking and callback())

    def _update_setup(self) -> None:
        self._tracker = self._tracking.tracker if self._tracking.is_tracking else None
        self.setup = self._tracker.setup if self._tracker else None

    def _enter_calibration(self, timeline: Timeline) -> None:
        if self._tracking.is_busy:  # the user has started an activity since the request
            self._clear_calibrating()
        if not self._is_calibrating:
            return
        if self._tracking.is_tracking:
            self._previous_state = self._tracking.state
            self._tracking.set_state(self._previous_state.with_default_network())
        self.timeline = timeline
        self._tracking.announce_timeline(timeline)
        self.calibration_changed.emit()

    def _leave_calibration(self, profile: Profile | None, failure: str) -> None:
        if self._previous_state and self._tracking.is_tracking:
            self._tracking.set_state(self._previous_state)
        if self.timeline:
            self._tracking.announce_timeline(None)
        self.timeline = self._previous_state = None
        try:
            if profile:
                self._tracking.set_profile(profile)
        except FoveateError as error:
            failure = str(error)
        self.calibration_changed.emit()
        if failure:
            self.calibration_failed.emit(f"a client's calibration failed: {failure}")
