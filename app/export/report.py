"""The HTML report: one page that embeds its images, runs no script and makes no network request."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..analysis.area_catalog import WHOLE_SESSION, AreaCatalog
from ..analysis.area_results import summarize_areas
from ..analysis.session_analysis import SessionAnalysis, TrialAnalysis
from ..analysis.study_analysis import StudyAnalysis, TrialFilter
from ..analysis.targets import measure_targets
from ..analysis.time_course import TimeCourse, compute_plotted_time_courses
from ..core.arrays import Array, Mask
from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..session.reader import open_session
from ..session.schema import EventKind
from . import summary
from .figure import MAX_OVERVIEW_FIXATION_COUNT, MAX_OVERVIEW_SCANPATH_COUNT, Figure, create_figure, get_series_color
from .media import MediaReader
from .methods import compose_methods_paragraph
from .summary import TextTable, format_number
from .templates import encode_data_url, render_template

IMAGE_MAX_SIDE_PX = 1000
MAX_SECTION_COUNT = 1000
MAX_TICK_COUNT = 8
_TARGET_HEADINGS = ("Target", "Position", "Accuracy", "RMS-S2S", "STD", "BCEA", "Data loss", "Rate")


@dataclass(frozen=True)
class _StimulusSection:
    stimulus: str
    summary: str
    image_id: str | None
    heatmap: Figure
    scanpaths: Figure
    scanpath_caption: str
    area_table: TextTable


@dataclass(frozen=True)
class _Series:
    name: str
    color: str
    lines: list[Array]  # each (n, 2), from 0 to 1 on both axes
    bands: list[Array]


@dataclass(frozen=True)
class _Plot:
    condition: str
    duration_s: float
    ticks_s: Array
    series: list[_Series]


class _ImageRegistry:
    """Gives equal images one id, so that each is embedded once."""

    def __init__(self) -> None:
        self.ids_by_url: dict[str, str] = {}
        self._ids_by_source: dict[tuple[Path, str], str | None] = {}

    def register_image(self, figure: Figure) -> str | None:
        """None if the figure has no image, or if it cannot be read."""
        if figure.media_path is None:
            return None
        source = figure.media_path, figure.background
        if source not in self._ids_by_source:
            try:
                url = encode_data_url(MediaReader(figure.media_path, IMAGE_MAX_SIDE_PX, figure.background).read_image())
            except FoveateError:
                self._ids_by_source[source] = None
            else:
                self._ids_by_source[source] = self.ids_by_url.setdefault(url, f"image{len(self.ids_by_url)}")
        return self._ids_by_source[source]


def render_report(
    analysis: StudyAnalysis, catalog: AreaCatalog, report_progress: ProgressCallback = lambda *_: None
) -> str:
    sessions = analysis.sessions
    session = sessions[0] if len(sessions) == 1 else None
    stimuli = [name for name in analysis.trials_by_stimulus if name != WHOLE_SESSION]
    if session or not stimuli or catalog.get_areas(WHOLE_SESSION):
        stimuli.insert(0, WHOLE_SESSION)
    images = _ImageRegistry()
    sections = []
    for index, stimulus in enumerate(stimuli[:MAX_SECTION_COUNT]):
        report_progress("Drawing the report", index, len(stimuli))
        if trials := analysis.select_trials(TrialFilter(stimulus=stimulus)):
            sections.append(_build_section(trials, catalog, images))
    return render_template(
        "report.html.jinja",
        title=_get_title(analysis),
        is_simulated=any(each.header.simulated for each in sessions),
        session_facts=summary.describe_session(session) if session else {},
        session_quality=summary.describe_session_quality(session) if session else {},
        methods=compose_methods_paragraph(analysis),
        quality_table=summary.format_quality_table(analysis),
        plots=_build_plots(analysis.select_trials(TrialFilter()), catalog),
        sections=sections,
        omitted_count=max(0, len(stimuli) - MAX_SECTION_COUNT),
        image_ids=images.ids_by_url,
        detail_tables=_build_detail_tables(session) if session else {},
        software=", ".join(sorted({each.header.software for each in sessions})),
    )


def _get_title(analysis: StudyAnalysis) -> str:
    """The title never uses a directory name, which may contain a person's name."""
    if len(analysis.participants) == 1:
        return f"Gaze of {analysis.sessions[0].header.participant or 'an unnamed participant'}"
    design = analysis.study.design
    return (design and design.title) or f"Gaze of {len(analysis.participants)} participants"


def _build_section(trials: Sequence[TrialAnalysis], catalog: AreaCatalog, images: _ImageRegistry) -> _StimulusSection:
    stimulus = trials[0].stimulus
    figure = create_figure(trials, catalog.get_areas(stimulus))
    if trials[0].has_screen_recording:  # it can show anything that was on the desktop
        figure = replace(figure, media_path=None)
    image_id = images.register_image(figure)
    image_note = " Its image is missing or damaged." if figure.media_path and not image_id else ""
    scanpaths = figure.with_scanpaths(trials[:MAX_OVERVIEW_SCANPATH_COUNT]).scanpaths
    caption = "Scanpath" if len(trials) == 1 else f"Scanpaths of {len(scanpaths)} of {len(trials)} trials"
    if any(len(scanpath) > MAX_OVERVIEW_FIXATION_COUNT for scanpath in scanpaths):
        caption += f", the first {MAX_OVERVIEW_FIXATION_COUNT} fixations"
    area_rows = [
        (*summary.format_area_cells(area), summary.SMALL_AREA_NOTE if area.is_smaller_than_error else "")
        for area in summarize_areas(trials, catalog, stimulus)
    ]
    return _StimulusSection(
        stimulus=stimulus,
        summary=summary.describe_trials(trials) + image_note,
        image_id=image_id,
        heatmap=figure.with_heatmap(trials),
        scanpaths=replace(figure, scanpaths=[scanpath[:MAX_OVERVIEW_FIXATION_COUNT] for scanpath in scanpaths]),
        scanpath_caption=caption,
        area_table=TextTable((*summary.AREA_HEADINGS, ""), area_rows),
    )


def _build_plots(trials: Sequence[TrialAnalysis], catalog: AreaCatalog) -> list[_Plot]:
    """One plot per condition. An area has the same colour in all of them."""
    trials_by_condition: dict[str, list[TrialAnalysis]] = {}
    for trial in trials:
        trials_by_condition.setdefault(trial.record.condition or "", []).append(trial)
    plots = []
    colors_by_area: dict[str, str] = {}
    for condition in sorted(trials_by_condition):
        time_courses = compute_plotted_time_courses(trials_by_condition[condition], catalog)
        if duration_s := max((len(course.shares) * course.bin_s for course in time_courses), default=0):
            series = [
                _build_series(
                    course,
                    duration_s,
                    colors_by_area.setdefault(course.area_name, get_series_color(len(colors_by_area))),
                )
                for course in time_courses
            ]
            plots.append(_Plot(condition, duration_s, _compute_ticks(duration_s), series))
    return plots


def _compute_ticks(duration_s: float) -> Array:
    magnitude_s = 10.0 ** math.floor(math.log10(duration_s / MAX_TICK_COUNT))
    factor = next((factor for factor in (1, 2, 5) if duration_s <= factor * magnitude_s * MAX_TICK_COUNT), 10)
    return np.arange(0, duration_s * 1.001, factor * magnitude_s)


def _build_series(course: TimeCourse, duration_s: float, color: str) -> _Series:
    x = (course.start_s + course.bin_s / 2) / duration_s
    mean_points, lower_points, upper_points = (
        np.column_stack([x, y]) for y in (course.shares, course.lower_bounds, course.upper_bounds)
    )
    lines = [mean_points[rows] for rows in _find_runs(np.isfinite(course.shares))]
    bands = [
        np.vstack([lower_points[rows], upper_points[rows][::-1]])
        for rows in _find_runs(np.isfinite(course.lower_bounds))
    ]
    return _Series(course.area_name, color, lines, bands)


def _find_runs(mask: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _build_detail_tables(analysis: SessionAnalysis) -> dict[str, TextTable]:
    session = open_session(analysis.path)
    target_rows = [
        (
            str(number),
            f"{target.x:.2f}, {target.y:.2f}",
            *(format_number(value, "{:.2f}°") for value in (target.accuracy_deg, target.rms_deg, target.std_deg)),
            format_number(target.bcea_deg2, "{:.2f} deg²"),
            f"{target.data_loss:.0%}",
            f"{target.rate_hz:.1f} Hz",
        )
        for number, target in enumerate(measure_targets(session), 1)
    ]
    marker_rows = [(f"{event.time_s:.3f} s", event.name) for event in session.filter_events(EventKind.MARKER)]
    return {"Targets": TextTable(_TARGET_HEADINGS, target_rows), "Markers": TextTable(("Time", "Text"), marker_rows)}
