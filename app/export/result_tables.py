"""Tables of derived results: fixations, trials, time bins, time courses and data quality."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
import polars as pl

from ..analysis.area_catalog import AreaCatalog
from ..analysis.area_results import compute_size_to_error_ratio, measure_trial_areas
from ..analysis.session_analysis import Ending, SessionAnalysis, TrialAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..analysis.time_course import bin_trial, compute_time_courses
from ..session.reader import Session
from ..session.reference.attached import mask_on_screen
from .row_labels import RowLabeler, get_provenance_flags, reserve_column_name

TRIAL_COLUMNS = ("participant", "trial", "stimulus", "area", "dwell_s", "tracked_share", "condition")
AREA_COLUMNS = (
    *("participant", "stimulus", "area", "onset_s", "tracked_share"),
    *("dwell_s", "fixations", "visits", "first_fixation_s", "first_duration_s"),
)
BIN_COLUMNS = ("participant", "trial", "stimulus", "area", "time_s", "tracked_s", "share", "condition")
TIME_COURSE_COLUMNS = ("condition", "area", "time_s", "participants", "share", "ci_low", "ci_high")

_AREA_SCHEMA = {
    "area": pl.String,
    "dwell_s": pl.Float64,
    "fixations": pl.Int64,
    "visits": pl.Int64,
    "first_fixation_s": pl.Float64,
    "first_duration_s": pl.Float64,
    "dwell_share": pl.Float64,
    "smaller_than_error": pl.Boolean,
}
_TRIAL_SCHEMA = {
    "stimulus": pl.String,
    "onset_s": pl.Float64,
    "duration_s": pl.Float64,
    "tracked_share": pl.Float64,
    "response": pl.String,
    "reaction_time_s": pl.Float64,
    "correct": pl.Boolean,
    "click_x": pl.Float64,
    "click_y": pl.Float64,
    "complete": pl.Boolean,
}
_OPTIONAL_QUALITY_COLUMNS = ("group", "glasses", "light")  # if empty, a user's column of that name replaces it
_BINNED_TRIAL_BATCH_SIZE = 200


def build_fixation_table(session: Session, analysis: SessionAnalysis) -> pl.DataFrame:
    fixations = analysis.fixations
    return pl.DataFrame(
        {
            "start_s": fixations.start_s,
            "duration_s": fixations.duration_s,
            "x": fixations.points[:, 0],
            "y": fixations.points[:, 1],
            "stimulus": session.get_stimulus_names(fixations.start_s),
            "on_screen": mask_on_screen(fixations.points),
            "continued": fixations.is_continuation,
        }
    )


def build_trial_tables(
    analysis: StudyAnalysis, catalog: AreaCatalog, leading_columns: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Yield each session's rows: one per trial and area, or one per trial if the study has no areas."""
    labeler = RowLabeler(analysis.sessions)
    for session in analysis.sessions:
        rows, trial_indices = [], []
        for index, trial in enumerate((session.whole_session, *session.trials), -1):
            area_rows = _measure_area_rows(trial, catalog) if catalog.areas else [(None,) * len(_AREA_SCHEMA)]
            if catalog.areas or trial.number:
                trial_cells = _get_trial_cells(trial)
                rows += [(*area_cells, *trial_cells) for area_cells in area_rows]
                trial_indices += [index] * len(area_rows)
        table = pl.DataFrame(rows, _AREA_SCHEMA | _TRIAL_SCHEMA, orient="row")
        table = table.with_columns(excluded=session.participant in analysis.exclusions)
        yield _move_to_front(labeler.label_by_index(table, session, trial_indices), leading_columns)


def build_bin_tables(analysis: StudyAnalysis, catalog: AreaCatalog, bin_s: float) -> Iterator[pl.DataFrame]:
    """Yield parts of the table with one row per participant, trial, area and time bin."""
    labeler = RowLabeler(analysis.sessions)
    for session in analysis.sessions:
        trials = enumerate((session.whole_session, *session.trials), -1)
        binned_trials = ((index, trial, bins) for index, trial in trials for bins in bin_trial(trial, catalog, bin_s))
        for batch in batched(binned_trials, _BINNED_TRIAL_BATCH_SIZE, strict=False):
            trial_indices, batch_trials, batch_bins = zip(*batch, strict=True)
            bin_counts = [len(bins.tracked_s) for bins in batch_bins]
            batch_indices = np.repeat(np.arange(len(batch)), bin_counts)
            table = pl.DataFrame(
                {
                    "stimulus": pl.Series([trial.stimulus for trial in batch_trials]).gather(batch_indices),
                    "area": pl.Series([bins.area_name for bins in batch_bins]).gather(batch_indices),
                    "time_s": bin_s * np.concatenate([np.arange(bin_count) for bin_count in bin_counts]),
                    "tracked_s": np.concatenate([bins.tracked_s for bins in batch_bins]),
                    "share": np.concatenate([bins.shares for bins in batch_bins]),
                    "excluded": np.full(len(batch_indices), session.participant in analysis.exclusions),
                }
            )
            yield _move_to_front(
                labeler.label_by_index(table, session, np.array(trial_indices)[batch_indices]), BIN_COLUMNS
            )


def build_time_course_tables(
    trials: Sequence[TrialAnalysis], catalog: AreaCatalog, bin_s: float
) -> Iterator[pl.DataFrame]:
    """Yield the rows of each condition and area."""
    flags = get_provenance_flags(dict.fromkeys(trial.session for trial in trials))
    for course in compute_time_courses(trials, catalog, bin_s):
        values = course.start_s, course.participant_counts, course.shares, course.lower_bounds, course.upper_bounds
        table = pl.DataFrame(dict(zip(TIME_COURSE_COLUMNS[2:], values, strict=True)))
        table = table.with_columns(
            condition=pl.lit(course.condition, pl.String), area=pl.lit(course.area_name), **flags
        )
        yield _move_to_front(table, TIME_COURSE_COLUMNS)


def build_quality_table(analysis: StudyAnalysis) -> pl.DataFrame:
    """One row per participant."""
    rows = []
    for participant in analysis.participants:
        quality, header = participant.quality, participant.sessions[0].header
        reasons = analysis.exclusions.get(participant.code, [])
        rows.append(
            {
                "participant": participant.code,
                "sessions": len(participant.sessions),
                "trials": quality.trial_count,
                "tracked_share": quality.tracked_share,
                "accuracy_deg": quality.accuracy.error_deg if quality.accuracy else math.nan,
                "accuracy_cm": quality.accuracy.error_cm if quality.accuracy else math.nan,
                "accuracy_source": quality.accuracy.source.value if quality.accuracy else "",
                "precision_deg": quality.precision_deg,
                "rate_hz": quality.frame_rate_hz,
                "estimated_distance_cm": quality.distance_cm,
                "finished": participant.sessions[-1].ending is Ending.FINISHED,
                "excluded": bool(reasons),
                "exclusion_reason": " ".join(reasons),
                "min_tracked_share": analysis.criteria.min_tracked_share,
                "max_error_deg": analysis.criteria.max_error_deg,
                "group": header.group or "",
                "glasses": header.glasses,
                "light": header.light or "",
                **get_provenance_flags(participant.sessions),
            }
        )
    table = pl.DataFrame(rows, schema_overrides={"glasses": pl.Boolean})
    attributes = [participant.sessions[0].header.attributes for participant in analysis.participants]
    attribute_keys = dict.fromkeys(key for values_by_key in attributes for key in values_by_key)
    table = table.drop(
        name
        for name in _OPTIONAL_QUALITY_COLUMNS
        if name in attribute_keys and all(row[name] in (None, "") for row in rows)
    )
    used_names = set(table.columns)
    return table.hstack(
        [
            pl.Series(
                reserve_column_name(key, "participant_", used_names),
                [values_by_key.get(key) for values_by_key in attributes],
                pl.String,
            )
            for key in attribute_keys
        ]
    )


def _measure_area_rows(trial: TrialAnalysis, catalog: AreaCatalog) -> list[tuple[object, ...]]:
    """The cells of `_AREA_SCHEMA`. In a trial without gaze the metrics are missing, not zero."""
    rows: list[tuple[object, ...]] = []
    tracked_s = trial.tracked_s
    for area, metrics in measure_trial_areas(trial, catalog):
        values = (*metrics, min(1.0, metrics.dwell_s / tracked_s)) if tracked_s else (None,) * (len(metrics) + 1)
        ratio = compute_size_to_error_ratio(trial, area)
        rows.append((area.name, *values, None if math.isnan(ratio) else ratio < 1))
    return rows


def _get_trial_cells(trial: TrialAnalysis) -> tuple[object, ...]:
    """The cells of `_TRIAL_SCHEMA`."""
    response = trial.record.response
    response_cells = (response.name, response.reaction_time_s, response.is_correct) if response else (None,) * 3
    click_point = (response and response.point) or (None, None)
    timing = trial.start_s, trial.duration_s, trial.tracked_share
    return trial.stimulus, *timing, *response_cells, *click_point, trial.record.is_complete


def _move_to_front(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([table[name] for name in dict.fromkeys((*names, *table.columns))])
