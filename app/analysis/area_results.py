"""Gaze metrics of the areas of interest, per trial and averaged over participants."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..session.areas import AreaOfInterest
from ..session.reference.attached import mask_on_screen
from .area_catalog import AreaCatalog
from .areas import (
    AoiMetrics,
    compute_short_side_cm,
    mask_inside,
    measure_aoi,
    to_screen_coordinates,
    to_stimulus_coordinates,
)
from .data_quality import compute_finite_mean
from .session_analysis import TrialAnalysis
from .study_analysis import StudyAnalysis

MAX_SCREEN_OVERHANG = 1.0  # in screen widths and heights; an area beyond it is not in stimulus coordinates
MAX_LISTED_AREAS = 20


@dataclass(frozen=True)
class AreaSummary:
    """The mean over participants of each one's mean over trials. Trials without gaze are excluded."""

    area: AreaOfInterest
    participant_count: int
    dwell_s: float
    fixation_count: float
    visit_count: float
    first_fixation_s: float
    is_smaller_than_error: bool


def get_trial_areas(trial: TrialAnalysis, catalog: AreaCatalog) -> list[AreaOfInterest]:
    return catalog.get_areas(trial.stimulus, trial.session.areas_path)


def locate_on_stimulus(trial: TrialAnalysis, screen_points: Array) -> Array:
    """(n, 2) stimulus coordinates. They are NaN for gaze off the screen, which is in no area."""
    on_screen_points = np.where(mask_on_screen(screen_points)[:, None], screen_points, np.nan)
    return to_stimulus_coordinates(on_screen_points, trial.screen_rect)


def measure_trial_areas(trial: TrialAnalysis, catalog: AreaCatalog) -> list[tuple[AreaOfInterest, AoiMetrics]]:
    if not (areas := get_trial_areas(trial, catalog)):
        return []
    fixations = trial.get_fixations()
    points = locate_on_stimulus(trial, fixations.points)
    return [(area, measure_aoi(fixations, mask_inside(area, points), trial.start_s)) for area in areas]


def compute_size_to_error_ratio(trial: TrialAnalysis, area: AreaOfInterest) -> float:
    """The area's shorter side over the session's measured error; NaN if no error was measured."""
    accuracies = trial.session.quality.accuracies
    if not accuracies:
        return math.nan
    side_cm = compute_short_side_cm(area, trial.screen_rect, trial.session.viewpoint.screen)
    return side_cm / max(accuracies[0].error_cm, 1e-9)


def summarize_areas(trials: Sequence[TrialAnalysis], catalog: AreaCatalog, stimulus: str) -> list[AreaSummary]:
    """`trials` are presentations of `stimulus`. Interrupted ones count only if there are no others."""
    metrics: dict[str, dict[str, list[AoiMetrics]]] = defaultdict(lambda: defaultdict(list))
    for trial in [trial for trial in trials if trial.record.is_complete] or trials:
        if trial.tracked_s:
            for area, trial_metrics in measure_trial_areas(trial, catalog):
                metrics[area.name][trial.session.participant].append(trial_metrics)
    summaries = []
    for area in catalog.get_areas(stimulus):
        participant_means = [_average_columns(rows) for rows in metrics[area.name].values()]
        dwell_s, fixation_count, visit_count, first_fixation_s, _ = _average_columns(participant_means)
        ratios = [ratio for trial in trials if not math.isnan(ratio := compute_size_to_error_ratio(trial, area))]
        is_small = bool(ratios) and median(ratios) < 1
        summaries.append(
            AreaSummary(area, len(participant_means), dwell_s, fixation_count, visit_count, first_fixation_s, is_small)
        )
    return summaries


def check_area_units(analysis: StudyAnalysis, catalog: AreaCatalog) -> None:
    """Reject areas that exceed `MAX_SCREEN_OVERHANG` in every trial, as those in pixels or percent do."""
    is_plausible: dict[AreaOfInterest, bool] = {}
    for stimulus, trials in analysis.trials_by_stimulus.items():
        for area in catalog.get_areas(stimulus):
            points = np.array(area.points)
            is_plausible[area] = is_plausible.get(area, False) or any(
                np.abs(to_screen_coordinates(points, trial.screen_rect) - 0.5).max() <= 0.5 + MAX_SCREEN_OVERHANG
                for trial in trials
            )
    if implausible_areas := [area for area, plausible in is_plausible.items() if not plausible]:
        path = next(path for path, areas in catalog.files.items() if implausible_areas[0] in areas)
        raise FoveateError(
            f"{path}: areas extend far beyond the screen: {list_areas(implausible_areas)}. Coordinates run from 0 to 1 "
            "across the stimulus; divide pixels by its width and height, and percentages by 100"
        )


def list_areas(areas: Sequence[AreaOfInterest]) -> str:
    """The areas' names, for a message."""
    names = ", ".join(f'"{area.name}" of "{area.stimulus}"' for area in areas[:MAX_LISTED_AREAS])
    return names if len(areas) <= MAX_LISTED_AREAS else f"{names} and {len(areas) - MAX_LISTED_AREAS} more"


def _average_columns(rows: Iterable[Sequence[float]]) -> list[float]:
    columns = list(zip(*rows, strict=True)) or [()] * len(AoiMetrics._fields)
    return [compute_finite_mean(column) for column in columns]
