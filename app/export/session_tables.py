"""The tables that are built from each session's frames or events, joined over a study."""

from collections.abc import Iterator

import polars as pl

from ..analysis.session_analysis import SessionAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..analysis.targets import find_target_rows
from ..core.progress import ProgressCallback
from ..session.file_names import REFERENCE
from ..session.reader import open_session
from .etdq import build_etdq_table
from .formats import ExportFormat
from .gaze_tables import build_event_table, build_frame_table, build_resampled_tables
from .result_tables import build_fixation_table
from .row_labels import RowLabeler
from .tobii import TIME_COLUMN, build_tobii_table

# Each of these tables has exactly one of these time columns.
_TIME_UNITS_PER_SECOND = {"time_s": 1, "start_s": 1, "time_ms": 1e3, "timestamp": 1e3, TIME_COLUMN: 1e6}
_TIME_DECIMAL_COUNT = 9  # a converted time must equal the onset that it was derived from


def build_session_tables(
    analysis: StudyAnalysis, export_format: ExportFormat, step_ms: int | None, report_progress: ProgressCallback
) -> Iterator[pl.DataFrame]:
    """Yield consecutive parts of the table. Only one session's frames are in memory at a time."""
    labeler = RowLabeler(analysis.sessions)
    has_reference = any((session.path / REFERENCE).exists() for session in analysis.sessions)
    target_count = 0

    def build_parts(session_analysis: SessionAnalysis) -> Iterator[pl.DataFrame]:
        nonlocal target_count
        session = open_session(session_analysis.path)
        match export_format:
            case ExportFormat.CSV if step_ms:
                yield from build_resampled_tables(session, session_analysis.participant, step_ms)
            case ExportFormat.CSV:
                yield build_frame_table(session, session_analysis.participant, has_reference)
            case ExportFormat.TOBII:
                yield build_tobii_table(session, session_analysis)
            case ExportFormat.ETDQ:
                yield build_etdq_table(session, target_count + 1)
                target_count += len(find_target_rows(session))
            case ExportFormat.EVENTS:
                yield build_event_table(session)
            case ExportFormat.FIXATIONS:
                yield build_fixation_table(session, session_analysis)

    for index, session_analysis in enumerate(analysis.sessions):
        report_progress("Writing the table", index, len(analysis.sessions))
        for part in build_parts(session_analysis):
            time_column = next(name for name in part.columns if name in _TIME_UNITS_PER_SECOND)
            time_s = (part[time_column].to_numpy() / _TIME_UNITS_PER_SECOND[time_column]).round(_TIME_DECIMAL_COUNT)
            yield labeler.label_by_time(part, session_analysis, time_s)
