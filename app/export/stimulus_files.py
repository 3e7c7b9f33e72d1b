"""Writes heatmaps, scanpaths and replays: one file, or a directory with one file per stimulus."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..analysis.area_catalog import WHOLE_SESSION, AreaCatalog
from ..analysis.session_analysis import TrialAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..core.progress import ProgressCallback
from .destinations import check_destinations, has_signature
from .figure import create_figure
from .formats import ExportFormat, ImageFormat
from .media import MediaReader
from .options import ExportOptions
from .raster import IMAGE_LONG_SIDE_PX, write_png
from .replay import write_replay
from .templates import render_template

VIDEO_SUFFIX = ".mp4"
MAX_STEM_LENGTH = 60


def write_stimulus_files(
    analysis: StudyAnalysis,
    catalog: AreaCatalog,
    export_format: ExportFormat,
    output: Path,
    options: ExportOptions,
    report_progress: ProgressCallback,
) -> None:
    """An `output` without a suffix is a directory. All files are written, or none."""
    is_replay = export_format is ExportFormat.REPLAY
    suffixes = [VIDEO_SUFFIX] if is_replay else [f".{image_format}" for image_format in ImageFormat]
    is_directory = not output.suffix or output.is_dir()
    if not is_directory and output.suffix.lower() not in suffixes:
        raise FoveateError(f"{output}: must end in {' or '.join(suffixes)}, or be a directory")
    trials_by_stimulus = _group_trials(analysis, options, prefers_whole_session=is_replay and not is_directory)
    if is_directory:
        suffix = VIDEO_SUFFIX if is_replay else f".{options.image_format}"
        paths = [output / f"{stem}_{export_format}{suffix}" for stem in _make_stems(list(trials_by_stimulus))]
    elif len(trials_by_stimulus) == 1:
        paths = [output]
    else:
        raise FoveateError(
            f"{analysis.study.path}: has {len(trials_by_stimulus)} stimuli; choose one, such as --stimulus "
            f'"{next(iter(trials_by_stimulus))}", or give a directory as the output'
        )
    check_destinations(analysis, options, paths, has_signature)
    with OutputTransaction() as transaction:
        for index, (path, trials) in enumerate(zip(paths, trials_by_stimulus.values(), strict=True)):
            report_progress(f"Drawing {path.name}", index, len(paths))
            with wrap_write_errors(path):
                if is_replay:
                    write_replay(trials, catalog, transaction.stage(path), report_progress)
                else:
                    _write_image(trials, catalog, export_format, transaction.stage(path))


def _group_trials(
    analysis: StudyAnalysis, options: ExportOptions, prefers_whole_session: bool
) -> dict[str, list[TrialAnalysis]]:
    trial_filter = options.trial_filter
    sessions = [each for each in analysis.sessions if trial_filter.participant in (None, each.participant)]
    if prefers_whole_session and len(sessions) == 1 and trial_filter.matches(sessions[0].whole_session):
        return {WHOLE_SESSION: [sessions[0].whole_session]}
    trials_by_stimulus: dict[str, list[TrialAnalysis]] = {}
    for trial in analysis.require_trials(trial_filter):
        trials_by_stimulus.setdefault(trial.stimulus, []).append(trial)
    return trials_by_stimulus


def _make_stems(stimuli: Sequence[str]) -> list[str]:
    """Portable file name stems. A hash suffix disambiguates those that collide on a case-insensitive file system."""
    stems = [re.sub(r"[^\w-]+", "-", stimulus)[:MAX_STEM_LENGTH].strip("-") or "stimulus" for stimulus in stimuli]
    stem_counts = Counter(map(str.casefold, stems))
    return [
        stem if stem_counts[stem.casefold()] == 1 else f"{stem}-{hashlib.sha256(stimulus.encode()).hexdigest()[:6]}"
        for stem, stimulus in zip(stems, stimuli, strict=True)
    ]


def _write_image(
    trials: Sequence[TrialAnalysis], catalog: AreaCatalog, export_format: ExportFormat, path: Path
) -> None:
    figure = create_figure(trials, catalog.get_areas(trials[0].stimulus))
    figure = figure.with_heatmap(trials) if export_format is ExportFormat.HEATMAP else figure.with_scanpaths(trials)
    stimulus_rgb = None
    if figure.media_path:
        stimulus_rgb = MediaReader(figure.media_path, IMAGE_LONG_SIDE_PX, figure.background).read_image()
    if path.suffix.lower() == f".{ImageFormat.SVG}":
        path.write_text(render_template("figure.svg.jinja", figure=figure, stimulus_rgb=stimulus_rgb), "utf-8")
    else:
        write_png(figure, stimulus_rgb, path)
