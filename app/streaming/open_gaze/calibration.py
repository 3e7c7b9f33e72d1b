"""A calibration that a client starts, and whose points and timing it chooses."""

from dataclasses import dataclass, replace

import numpy as np

from ...calibration.fitting import fit_calibrators, make_profile
from ...calibration.method import Method
from ...calibration.profile import Profile, Setup
from ...calibration.samples import Samples
from ...core.arrays import Array
from ...core.screen import Screen
from ...gaze.features import Observation
from ...targets.tasks import POINT_REACTION_S, PointsTask
from ...targets.timeline import LEAD_IN_S, Timeline
from .messages import Attributes
from .records import build_point_fields

type Point = tuple[float, float]

MAX_POINT_COUNT = 50
DWELL_LIMITS_S = (1.0, 10.0)
MAX_DEFAULT_DURATION_S = 25.0  # PsychoPy waits 30 s for the result
ARRIVAL_MARGIN_S = 0.3  # the target moves during the delay, and gaze reaches it after a latency
MAX_FRAMES_PER_POINT = 100
PROFILE_NAME = "Open Gaze"
_FIVE_POINTS = ((0.5, 0.5), (0.88, 0.12), (0.88, 0.88), (0.12, 0.88), (0.12, 0.12))
_NINE_POINTS = (*_FIVE_POINTS, (0.5, 0.12), (0.88, 0.5), (0.5, 0.88), (0.12, 0.5))


@dataclass(frozen=True)
class CalibrationSettings:
    delay_s: float = 0.5  # of the animation before each point
    timeout_s: float = 1.25  # of the sampling at each point
    custom_points: tuple[Point, ...] | None = None

    @property
    def dwell_s(self) -> float:
        return self.delay_s + self.timeout_s

    @property
    def points(self) -> tuple[Point, ...]:
        if self.custom_points is not None:
            return self.custom_points
        return _NINE_POINTS if len(_NINE_POINTS) * self.dwell_s <= MAX_DEFAULT_DURATION_S else _FIVE_POINTS

    @property
    def is_valid(self) -> bool:
        return bool(self.points) and DWELL_LIMITS_S[0] <= self.dwell_s <= DWELL_LIMITS_S[1]


@dataclass(frozen=True)
class CalibrationOutcome:
    points: Array  # (n, 2)
    gaze: Array  # (n, 2) the median gaze at each point, from a fit that excluded it; NaN without samples
    profile: Profile | None = None
    failure: str = ""

    @classmethod
    def from_failure(cls, points: tuple[Point, ...], failure: str) -> CalibrationOutcome:
        return cls(np.reshape(points, (-1, 2)), np.full((len(points), 2), np.nan), failure=failure)

    def build_result_fields(self) -> Attributes:
        """Both eyes get the combined gaze."""
        fields: dict[str, str | float] = {}
        for number, ((x, y), gaze) in enumerate(zip(self.points.tolist(), self.gaze.tolist(), strict=True), 1):
            fields |= {f"CALX{number}": x, f"CALY{number}": y}
            for eye in "LR":
                fields |= build_point_fields(eye, gaze[0], gaze[1], True, str(number))
        return fields

    def build_summary_fields(self, screen_px: tuple[int, int]) -> Attributes:
        """`AVE_ERROR` is in pixels, and -1 without a valid point."""
        errors_px = np.linalg.norm((self.gaze - self.points) * screen_px, axis=1)
        errors_px = errors_px[np.isfinite(errors_px)]
        return {"AVE_ERROR": float(errors_px.mean()) if len(errors_px) else -1.0, "VALID_POINTS": len(errors_px)}


class ClientCalibration:
    """Collects observations on the client's schedule, which has neither a lead-in nor pauses."""

    def __init__(self, settings: CalibrationSettings, screen: Screen, start_s: float) -> None:
        self.settings = settings
        self._screen = screen
        self._start_s = start_s
        self._settle_s = max(POINT_REACTION_S, settings.delay_s + min(ARRIVAL_MARGIN_S, settings.timeout_s / 2))
        self._observations: list[list[Observation]] = [[] for _ in settings.points]
        task = PointsTask(kind="points", title="Calibration", points=settings.points, dwell_s=settings.dwell_s)
        self.timeline = Timeline([task], screen, start_s - LEAD_IN_S)
        self.point_index = 0  # equals the number of points after the last

    def add_observation(self, observation: Observation) -> None:
        index, point_time_s = divmod(max(0, observation.time_s - self._start_s), self.settings.dwell_s)
        self.point_index = min(int(index), len(self._observations))
        if index < len(self._observations) and point_time_s >= self._settle_s:
            observations = self._observations[self.point_index]
            if len(observations) < MAX_FRAMES_PER_POINT:
                observations.append(observation)

    def fit(self, setup: Setup) -> CalibrationOutcome:
        """Slow. Raises CalibrationError."""
        points = np.array(self.settings.points)
        targets = points.repeat([len(observations) for observations in self._observations], axis=0)
        samples = Samples.from_observations([each for point in self._observations for each in point], targets)
        profile, filter_result = make_profile(samples, self._screen, setup, Method.RIDGE)
        gaze = np.array([self._predict_held_out(filter_result.kept, point) for point in points])
        return CalibrationOutcome(points, gaze, replace(profile, name=PROFILE_NAME))

    def _predict_held_out(self, samples: Samples, point: Array) -> Array:
        is_at_point = np.isclose(samples.targets, point).all(1)
        if is_at_point.all() or not is_at_point.any():
            return np.full(2, np.nan)
        calibrator = next(fit_calibrators(samples[~is_at_point], self._screen, Method.RIDGE))
        return np.asarray(np.median(calibrator.predict(samples.features[is_at_point]), axis=0))
