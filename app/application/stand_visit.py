"""One visitor's progress through the stand. It stores all data about them except the tracker's state."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..analysis.heatmap import compute_heatmap
from ..core.arrays import Array
from ..core.clock import MAX_FRAME_GAP_S
from ..core.viewpoint import Viewpoint
from ..tracking.sample import GazeSample
from .calibration_run import CalibrationRun, make_quick_plan
from .signals import Signal
from .stand_game import Game
from .target_run import RunPhase
from .tracking_controller import TrackingController


class VisitPhase(Enum):
    GREETING = auto()
    CALIBRATING = auto()
    RETRYING = auto()
    GAME_INTRO = auto()
    GAME = auto()
    IMAGE_INTRO = auto()
    IMAGE = auto()
    RESULT = auto()


class Transition(NamedTuple):
    after_s: float
    next_phase: VisitPhase


TIMED_TRANSITIONS = {
    VisitPhase.GREETING: Transition(4.0, VisitPhase.CALIBRATING),
    VisitPhase.RETRYING: Transition(6.0, VisitPhase.CALIBRATING),
    VisitPhase.GAME_INTRO: Transition(3.0, VisitPhase.GAME),
    VisitPhase.GAME: Transition(15.0, VisitPhase.IMAGE_INTRO),
    VisitPhase.IMAGE_INTRO: Transition(3.0, VisitPhase.IMAGE),
    VisitPhase.IMAGE: Transition(8.0, VisitPhase.RESULT),
}


class Visit:
    """Advances with the frames' capture times."""

    def __init__(self, tracking: TrackingController, time_s: float) -> None:
        self.changed = Signal[()]()  # the phase, or the state of `calibration`
        self.calibration = CalibrationRun(tracking, make_quick_plan())
        self.calibration.changed.connect(self._handle_calibration_change)
        self.heatmap_s: Array | None = None
        self._screen = tracking.screen
        self._time_s = time_s
        self._image_rows: list[tuple[float, float, float, float]] = []  # x, y, duration_s, distance_mm
        self._enter_phase(VisitPhase.GREETING)

    @property
    def elapsed_s(self) -> float:
        """The time in the current phase."""
        return self._time_s - self._phase_start_s

    @property
    def phase_duration_s(self) -> float:
        return TIMED_TRANSITIONS[self.phase].after_s if self.phase in TIMED_TRANSITIONS else np.inf

    def update(self, sample: GazeSample) -> None:
        interval_s = min(sample.time_s - self._time_s, MAX_FRAME_GAP_S)
        self._time_s = sample.time_s
        if self.phase is VisitPhase.GAME:
            self.game.update(sample)
        elif self.phase is VisitPhase.IMAGE and sample.on_screen:
            self._image_rows.append((sample.x, sample.y, interval_s, sample.head_z_mm))
        if self.elapsed_s >= self.phase_duration_s:
            self._enter_phase(TIMED_TRANSITIONS[self.phase].next_phase)

    def close(self) -> None:
        self.calibration.changed.disconnect(self._handle_calibration_change)
        self.calibration.cancel()

    def _enter_phase(self, phase: VisitPhase) -> None:
        if phase is VisitPhase.GAME:  # before `phase` is set, since a simulated visitor reads both on another thread
            self.game = Game(self._screen, self._time_s, np.random.default_rng())
        self.phase = phase
        self._phase_start_s = self._time_s
        if phase is VisitPhase.CALIBRATING:
            self.calibration.start()
        elif phase is VisitPhase.RESULT and self._image_rows:
            rows = np.array(self._image_rows)
            self.heatmap_s = compute_heatmap(rows[:, :2], rows[:, 2], Viewpoint(self._screen, np.median(rows[:, 3])))
        self.changed.emit()

    def _handle_calibration_change(self) -> None:
        if self.calibration.phase is RunPhase.COMPLETED:
            self._enter_phase(VisitPhase.GAME_INTRO)
        elif self.calibration.phase is RunPhase.FAILED:
            self._enter_phase(VisitPhase.RETRYING)
        else:
            self.changed.emit()
