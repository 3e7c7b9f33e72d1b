"""Writes any export of a study."""

from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import polars as pl

from ..analysis.area_catalog import WHOLE_SESSION, AreaCatalog
from ..analysis.area_results import check_area_units, get_trial_areas, list_areas
from ..analysis.session_analysis import Ending
from ..analysis.study_analysis import StudyAnalysis, TrialFilter
from ..core.errors import FoveateError
from ..core.files import write_text
from ..core.progress import ProgressCallback
from ..core.table_writing import write_table
from ..session.outputs import refuse_overwriting
from . import result_tables
from .destinations import check_destinations, has_signature, is_exported_table
from .formats import ExportFormat
from .options import ExportOptions
from .session_tables import build_session_tables

MAX_LISTED_NAME_COUNT = 10
SESSIONS_PER_WRITE = 50  # encoding a small table costs as much as building it
_RESAMPLED_FORMATS = (ExportFormat.CSV, ExportFormat.BIDS)
_STIMULUS_FORMATS = (ExportFormat.HEATMAP, ExportFormat.SCANPATH, ExportFormat.REPLAY)
_FILTERED_FORMATS = (ExportFormat.TIMECOURSE, *_STIMULUS_FORMATS)
_AREA_TABLE_FORMATS = (ExportFormat.AREAS, ExportFormat.TRIALS, ExportFormat.BINS, ExportFormat.TIMECOURSE)
_DATA_SET_FORMATS = (ExportFormat.MPIIFACEGAZE, ExportFormat.GAZECAPTURE)


def write_export(
    analysis: StudyAnalysis,
    export_format: ExportFormat,
    output: Path,
    options: ExportOptions | None = None,
    report_progress: ProgressCallback = lambda *_: None,
) -> list[str]:
    """Write the export, and return warnings about what it omits. If it raises FoveateError, no file has changed."""
    options = options or ExportOptions()
    _check_options(export_format, options)
    warnings = _list_study_warnings(analysis, export_format, options)
    if export_format is ExportFormat.BIDS:
        from .bids import write_bids

        refuse_overwriting([], [output], has_signature)
        write_bids(analysis, output, options.task, options.step_ms, options.force, report_progress)
    elif export_format in _DATA_SET_FORMATS:
        from .face_data_set import write_face_data_set

        refuse_overwriting([], [output], has_signature)
        warnings += write_face_data_set(analysis, export_format, output, report_progress)
    elif export_format in _STIMULUS_FORMATS:
        from .stimulus_files import write_stimulus_files

        catalog = _load_areas(analysis, options, warnings)
        write_stimulus_files(analysis, catalog, export_format, output, options, report_progress)
    elif export_format is ExportFormat.REPORT:
        from .report import render_report

        check_destinations(analysis, options, [output], has_signature)
        write_text(output, render_report(analysis, _load_areas(analysis, options, warnings), report_progress))
    else:
        check_destinations(analysis, options, [output], is_exported_table)
        parts: Iterable[pl.DataFrame]
        if export_format in _AREA_TABLE_FORMATS:
            parts = _build_area_tables(analysis, export_format, options, warnings)
        elif export_format is ExportFormat.QUALITY:
            parts = [result_tables.build_quality_table(analysis)]
        else:
            parts = build_session_tables(analysis, export_format, options.step_ms, report_progress)
        separator = "\t" if export_format in (ExportFormat.TOBII, ExportFormat.ETDQ) else ","
        write_table(output, parts, separator, "NaN" if export_format is ExportFormat.ETDQ else "")
    return warnings


def _check_options(export_format: ExportFormat, options: ExportOptions) -> None:
    if options.step_ms and export_format not in _RESAMPLED_FORMATS:
        raise FoveateError(f"--step-ms applies only to the formats {', '.join(_RESAMPLED_FORMATS)}")
    if options.trial_filter != TrialFilter() and export_format not in _FILTERED_FORMATS:
        raise FoveateError(
            f"--stimulus, --condition and --trial apply only to the formats {', '.join(_FILTERED_FORMATS)}"
        )


def _list_study_warnings(analysis: StudyAnalysis, export_format: ExportFormat, options: ExportOptions) -> list[str]:
    study = analysis.study
    warnings = [
        f"{session.path}: the recording ended at {session.duration_s:.1f} s: {session.end_message}"
        for session in analysis.sessions
        if session.ending is not Ending.FINISHED
    ]
    warnings += [f"{path}: omitted, since the study has a copy or a retrack of it" for path in study.superseded_paths]
    is_group = len(study.participants) > 1 and options.trial_filter.participant is None
    if is_group and analysis.exclusions and export_format in (*_FILTERED_FORMATS, ExportFormat.REPORT):
        warnings.append(f"{study.path}: excluded for their data quality: {_join_names(list(analysis.exclusions))}")
    if export_format is ExportFormat.ETDQ and not any(session.quality.has_targets for session in analysis.sessions):
        warnings.append(f"{study.path}: presented no static targets, so ETDQualitizer has nothing to measure")
    return warnings


def _load_areas(analysis: StudyAnalysis, options: ExportOptions, warnings: list[str]) -> AreaCatalog:
    """Append a warning that names the areas which apply to no stimulus."""
    catalog = analysis.load_area_catalog(options.areas_path)
    check_area_units(analysis, catalog)
    if unmatched_areas := catalog.find_unmatched_areas():
        warnings.append(f"{catalog.path}: no stimulus matches the areas {list_areas(unmatched_areas)}")
    return catalog


def _build_area_tables(
    analysis: StudyAnalysis, export_format: ExportFormat, options: ExportOptions, warnings: list[str]
) -> Iterable[pl.DataFrame]:
    """Raise FoveateError instead of returning a table without rows."""
    catalog = _load_areas(analysis, options, warnings)
    path = analysis.study.path
    stimuli = [name for name in analysis.trials_by_stimulus if name != WHOLE_SESSION]
    stimuli_without_areas = [name for name in stimuli if not catalog.get_areas(name)]
    if not catalog.areas:
        if export_format is not ExportFormat.TRIALS or not stimuli:
            raise FoveateError(f"{path}: has no areas of interest; draw them in `foveate review`, or pass --areas")
        warnings.append(f"{path}: has no areas of interest, so the table has one row per trial and no dwell times")
    elif stimuli_without_areas == stimuli and not catalog.get_areas(WHOLE_SESSION):
        raise FoveateError(
            f"{catalog.path}: no area matches a presented stimulus. The areas are {list_areas(catalog.areas)}; "
            f"the stimuli are {_join_names([*stimuli, WHOLE_SESSION])}"
        )
    elif stimuli_without_areas:
        warnings.append(
            f"{path}: these stimuli have no areas, and therefore no rows: {_join_names(stimuli_without_areas)}"
        )
    bin_s = options.bin_ms / 1000
    if export_format is ExportFormat.BINS:
        return result_tables.build_bin_tables(analysis, catalog, bin_s)
    if export_format is ExportFormat.TIMECOURSE:
        trials = analysis.require_trials(options.trial_filter)
        if not any(get_trial_areas(trial, catalog) for trial in trials):
            raise FoveateError(f"{catalog.path}: no area applies to the selected trials")
        return result_tables.build_time_course_tables(trials, catalog, bin_s)
    columns = result_tables.TRIAL_COLUMNS if export_format is ExportFormat.TRIALS else result_tables.AREA_COLUMNS
    tables = result_tables.build_trial_tables(analysis, catalog, columns)
    return map(pl.concat, batched(tables, SESSIONS_PER_WRITE, strict=False))


def _join_names(names: list[str]) -> str:
    text = ", ".join(f'"{name}"' for name in names[:MAX_LISTED_NAME_COUNT])
    return text if len(names) <= MAX_LISTED_NAME_COUNT else f"{text} and {len(names) - MAX_LISTED_NAME_COUNT} more"
