"""Simulated stand visitors, who arrive, follow the instructions and leave."""

import numpy as np

from ..capture.simulated import (
    DEFAULT_FRAME_RATE_HZ,
    IDLE_FIXATION_S,
    Behavior,
    SimulatedParticipant,
    sample_idle_gaze_point,
)
from ..core.arrays import Array
from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.screen import Screen
from ..targets.timeline import Timeline
from .stand_visit import Visit, VisitPhase

ABSENCE_S = 8.0
RESULT_VIEWING_S = 6.0
MAX_BIAS_MM = (40.0, 30.0)
# In assets/harbour.svg: the lighthouse's lamp, the boat, the balloon, the moon, the whale and the house.
SALIENT_POINTS = ((0.175, 0.3), (0.55, 0.66), (0.5, 0.22), (0.83, 0.2), (0.83, 0.82), (0.27, 0.6))


class SimulatedVisitors(SimulatedParticipant):
    """One rendered face, with a new gaze bias at each arrival."""

    def __init__(
        self, screen: Screen, *, clock: Clock = SYSTEM_CLOCK, frame_rate_hz: float = DEFAULT_FRAME_RATE_HZ
    ) -> None:
        super().__init__(screen, clock=clock, frame_rate_hz=frame_rate_hz)
        self.visit: Visit | None = None
        self.attention = self.get_gaze_point
        self.behavior = self._get_behavior
        self._timeline: Timeline | None = None
        self._rng = np.random.default_rng(0)
        self._schedule_arrival(clock.now_s())

    def follow_timeline(self, timeline: Timeline | None) -> None:
        self._timeline = timeline

    def get_gaze_point(self, time_s: float) -> Array:
        if timeline := self._timeline:
            return timeline.get_position(time_s).point
        match visit := self.visit:
            case Visit(phase=VisitPhase.GAME):
                return visit.game.planet_point
            case Visit(phase=VisitPhase.IMAGE):
                fixation_index = int(2 * time_s / IDLE_FIXATION_S)
                return np.array(
                    SALIENT_POINTS[np.random.default_rng(abs(fixation_index)).integers(len(SALIENT_POINTS))]
                )
        return sample_idle_gaze_point(time_s)

    def _get_behavior(self, time_s: float) -> Behavior:
        visit = self.visit
        has_finished = visit and visit.phase is VisitPhase.RESULT and visit.elapsed_s > RESULT_VIEWING_S
        if has_finished and time_s > self._arrival_s:
            self._schedule_arrival(time_s)
        return Behavior.ABSENT if time_s < self._arrival_s else Behavior.ATTENTIVE

    def _schedule_arrival(self, time_s: float) -> None:
        self._arrival_s = time_s + ABSENCE_S
        x_mm, y_mm = self._rng.uniform(-1, 1, 2) * MAX_BIAS_MM
        self.bias_mm = x_mm, y_mm
