"""The fraction of gaze time in each area, in bins of time from the stimulus onset."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

import numpy as np

from ..core.arrays import Array
from .area_catalog import AreaCatalog
from .area_results import get_trial_areas, locate_on_stimulus
from .areas import mask_inside
from .defaults import DEFAULT_BIN_MS
from .session_analysis import TrialAnalysis

CONFIDENCE_LEVEL = 0.95
MAX_PLOTTED_BIN_COUNT = 200
_MIN_TIME_S = 1e-6


@dataclass(frozen=True)
class TrialBins:
    """One area in one trial. The arrays have one value per bin."""

    area_name: str
    tracked_s: Array
    inside_s: Array

    @property
    def shares(self) -> Array:
        return _compute_fractions(self.inside_s, self.tracked_s)


@dataclass(frozen=True)
class TimeCourse:
    """The mean over participants for one area and condition. The arrays have one value per bin."""

    area_name: str
    condition: str | None
    bin_s: float
    participant_counts: Array
    shares: Array  # NaN where no participant had gaze
    lower_bounds: Array  # of Student's confidence interval; NaN with fewer than two participants
    upper_bounds: Array

    @property
    def start_s(self) -> Array:
        return self.bin_s * np.arange(len(self.shares))


def bin_trial(trial: TrialAnalysis, catalog: AreaCatalog, bin_s: float, limit_s: float = math.inf) -> list[TrialBins]:
    """Bin the first `limit_s` seconds of a trial, for each of its areas."""
    if not (areas := get_trial_areas(trial, catalog)):
        return []
    bin_count = math.ceil((min(trial.duration_s, limit_s) - _MIN_TIME_S) / bin_s)
    edges_s = trial.start_s + bin_s * np.arange(bin_count + 1)
    gaze = trial.get_gaze()
    points = locate_on_stimulus(trial, gaze.points)
    tracked_s = gaze.sum_per_bin(edges_s)
    return [TrialBins(area.name, tracked_s, gaze.sum_per_bin(edges_s, mask_inside(area, points))) for area in areas]


def compute_time_courses(
    trials: Iterable[TrialAnalysis], catalog: AreaCatalog, bin_s: float, limit_s: float = math.inf
) -> list[TimeCourse]:
    """Pool the areas of one name across stimuli. Each participant's trials must be consecutive in `trials`."""
    fractions: dict[tuple[str, str | None], list[Array]] = defaultdict(list)
    for _, participant_trials in groupby(trials, lambda trial: trial.session.participant):
        bins: dict[tuple[str, str | None], list[TrialBins]] = defaultdict(list)
        for trial in participant_trials:
            for trial_bins in bin_trial(trial, catalog, bin_s, limit_s):
                bins[trial_bins.area_name, trial.record.condition].append(trial_bins)
        for key, rows in bins.items():
            inside_s = _sum_ragged([row.inside_s for row in rows])
            fractions[key].append(_compute_fractions(inside_s, _sum_ragged([row.tracked_s for row in rows])))
    keys = sorted(fractions, key=lambda key: key[1] or "")
    return [_average_participants(*key, bin_s, fractions[key]) for key in keys]


def compute_plotted_time_courses(trials: Sequence[TrialAnalysis], catalog: AreaCatalog) -> list[TimeCourse]:
    """As `compute_time_courses`, up to the median trial duration and with at most `MAX_PLOTTED_BIN_COUNT` bins."""
    trials = [trial for trial in trials if trial.duration_s > 0 and get_trial_areas(trial, catalog)]
    if not trials:
        return []
    limit_s = median(trial.duration_s for trial in trials)
    min_bin_s = DEFAULT_BIN_MS / 1000
    bin_s = min_bin_s * math.ceil(limit_s / min_bin_s / MAX_PLOTTED_BIN_COUNT)
    return compute_time_courses(trials, catalog, bin_s, max(1, round(limit_s / bin_s)) * bin_s)


def _average_participants(area_name: str, condition: str | None, bin_s: float, fractions: list[Array]) -> TimeCourse:
    from scipy.special import stdtrit  # slow to import

    participant_counts = _sum_ragged([np.isfinite(row) for row in fractions])
    with np.errstate(invalid="ignore", divide="ignore"):
        means = _sum_ragged([np.nan_to_num(row) for row in fractions]) / participant_counts
        variances = _sum_ragged([np.nan_to_num(row - means[: len(row)]) ** 2 for row in fractions]) / (
            participant_counts - 1
        )
        margins = stdtrit(participant_counts - 1, (1 + CONFIDENCE_LEVEL) / 2) * np.sqrt(variances / participant_counts)
    bounds = (means - margins).clip(0, 1), (means + margins).clip(0, 1)
    return TimeCourse(area_name, condition, bin_s, participant_counts.astype(int), means, *bounds)


def _compute_fractions(inside_s: Array, tracked_s: Array) -> Array:
    return np.where(tracked_s > _MIN_TIME_S, inside_s / np.maximum(tracked_s, _MIN_TIME_S), np.nan).clip(0, 1)


def _sum_ragged(rows: Sequence[Array]) -> Array:
    """The element-wise sum of arrays of different lengths, aligned at their starts."""
    total = np.zeros(max(map(len, rows)))
    for row in rows:
        total[: len(row)] += row
    return total
