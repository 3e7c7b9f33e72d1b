"""The content of a heatmap or scanpath figure, which the window, the report and the image exports all draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..analysis.areas import to_screen_coordinates, to_stimulus_coordinates
from ..analysis.fixations import Fixations
from ..analysis.heatmap import colorize_heatmap, compute_heatmap
from ..analysis.session_analysis import TrialAnalysis
from ..core.arrays import Array
from ..session.areas import AreaOfInterest, AreaShape, Point
from ..session.schema import FULL_SCREEN, Rectangle

DEFAULT_BACKGROUND = "#0b0e12"
AREA_COLOR = "#f0a13c"
SERIES_COLORS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442")  # Okabe-Ito palette
# Limits of the overview in the window and the report. Exported images have none.
MAX_OVERVIEW_SCANPATH_COUNT = len(SERIES_COLORS)
MAX_OVERVIEW_FIXATION_COUNT = 150
MAX_NUMBERED_FIXATION_COUNT = 40


@dataclass(frozen=True)
class Figure:
    """A stimulus on its screen, with overlays in that screen's normalized coordinates."""

    aspect_ratio: float
    background: str = DEFAULT_BACKGROUND
    screen_rect: Rectangle = FULL_SCREEN
    media_path: Path | None = None
    heatmap_rgba: Array | None = None
    scanpaths: Sequence[Fixations] = ()  # with times from the stimulus onset
    areas: Sequence[AreaOfInterest] = ()
    is_simulated: bool = False

    @property
    def has_numbered_fixations(self) -> bool:
        return sum(map(len, self.scanpaths)) <= MAX_NUMBERED_FIXATION_COUNT

    def map_area(self, area: AreaOfInterest) -> Array:
        """(n, 2) the area's points in the figure's coordinates."""
        return to_screen_coordinates(np.array(area.points), self.screen_rect)

    def map_label(self, area: AreaOfInterest) -> Array:
        """(2,) the top left of the area's label in the figure's coordinates."""
        return to_screen_coordinates(np.array(get_label_anchor(area)), self.screen_rect).clip(0, 1)

    def map_gaze(self, trial: TrialAnalysis, points: Array) -> Array:
        """Map `points` from the trial's `screen_rect` to the figure's, which may have another size."""
        if trial.screen_rect == self.screen_rect:
            return points
        return to_screen_coordinates(to_stimulus_coordinates(points, trial.screen_rect), self.screen_rect)

    def with_heatmap(self, trials: Sequence[TrialAnalysis]) -> Figure:
        if not trials:
            return self
        return replace(self, heatmap_rgba=colorize_heatmap(self.compute_heatmap(trials)))

    def with_scanpaths(self, trials: Sequence[TrialAnalysis]) -> Figure:
        return replace(self, scanpaths=[self._build_scanpath(trial) for trial in trials])

    def compute_heatmap(self, trials: Sequence[TrialAnalysis]) -> Array:
        """The gaze time of all `trials`, in seconds per cell."""
        intervals = [trial.get_gaze() for trial in trials]
        points = [self.map_gaze(trial, gaze.points) for trial, gaze in zip(trials, intervals, strict=True)]
        durations_s = np.concatenate([gaze.duration_s for gaze in intervals])
        viewpoints = [trial.session.viewpoint for trial in trials]
        distance_mm = next(
            (viewpoint.distance_mm for viewpoint in viewpoints if math.isfinite(viewpoint.distance_mm)), math.nan
        )
        return compute_heatmap(np.concatenate(points), durations_s, replace(viewpoints[0], distance_mm=distance_mm))

    def _build_scanpath(self, trial: TrialAnalysis) -> Fixations:
        fixations = trial.get_fixations()
        start_s, end_s = fixations.start_s - trial.start_s, fixations.end_s - trial.start_s
        return replace(fixations, start_s=start_s, end_s=end_s, points=self.map_gaze(trial, fixations.points))


def create_figure(trials: Sequence[TrialAnalysis], areas: Sequence[AreaOfInterest] = ()) -> Figure:
    """The stimulus as presented in `trials[0]`. A screen recording is used only if there is a single trial."""
    first_trial = trials[0]
    trials_with_media = (
        trial for trial in trials if trial.record.media_path and (len(trials) == 1 or not trial.has_screen_recording)
    )
    width_mm, height_mm = first_trial.session.header.screen_mm
    return Figure(
        aspect_ratio=width_mm / height_mm,
        background=first_trial.record.span.event.background or DEFAULT_BACKGROUND,
        screen_rect=first_trial.screen_rect,
        media_path=next((trial.record.media_path for trial in trials_with_media), None),
        areas=areas,
        is_simulated=any(trial.session.header.simulated for trial in trials),
    )


def compute_fixation_radius(duration_s: float) -> float:
    """As a fraction of the figure's width. A circle's area is proportional to the duration, up to 3 s."""
    return 0.025 * math.sqrt(min(duration_s, 3))


def get_label_anchor(area: AreaOfInterest) -> Point:
    """A polygon's vertex that is nearest to the top left, or that corner of the bounding box."""
    return min(area.points, key=sum) if area.shape is AreaShape.POLYGON else area.bounds[:2]


def get_series_color(index: int) -> str:
    return SERIES_COLORS[index % len(SERIES_COLORS)]
