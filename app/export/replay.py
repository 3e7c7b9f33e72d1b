"""A gaze replay as an MP4 video."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from ..analysis.area_catalog import AreaCatalog
from ..analysis.session_analysis import TrialAnalysis
from ..core.arrays import Array
from ..core.progress import ProgressCallback
from ..core.video_writing import write_video
from .figure import Figure, create_figure, get_series_color
from .formats import SIGNATURE
from .media import MediaReader
from .raster import compute_image_size, render_figure, render_overlay

FRAME_RATE_HZ = 30
VIDEO_LONG_SIDE_PX = 1280
TRAIL_DURATION_S = 0.5
GAZE_RADIUS_PX = 14


def write_replay(
    trials: Sequence[TrialAnalysis], catalog: AreaCatalog, path: Path, report_progress: ProgressCallback
) -> None:
    """Replay presentations of one stimulus together, aligned at their onsets, with one colour per trial.

    A single whole session is replayed over the stimuli that it presented.
    """
    figure = create_figure(trials, catalog.get_areas(trials[0].stimulus))
    size_px = compute_image_size(figure.aspect_ratio, VIDEO_LONG_SIDE_PX)
    frame_count = max(1, math.ceil(max(trial.duration_s for trial in trials) * FRAME_RATE_HZ - 1e-6))
    times_s = np.arange(frame_count) / FRAME_RATE_HZ
    if len(trials) == 1 and trials[0].number is None:
        backgrounds = _render_session_backgrounds(trials[0], catalog, size_px, times_s)
    else:
        backgrounds = _render_backgrounds(figure, size_px, times_s)

    def render_frames() -> Iterator[Array]:
        for frame_index, (time_s, background) in enumerate(zip(times_s, backgrounds, strict=True)):
            report_progress("Encoding the replay", frame_index, frame_count)
            image = background.copy()
            for trial_index, trial in enumerate(trials):
                _draw_gaze(image, figure, trial, time_s, get_series_color(trial_index))
            yield image

    write_video(path, render_frames(), FRAME_RATE_HZ, SIGNATURE)


def _render_session_backgrounds(
    whole_session: TrialAnalysis, catalog: AreaCatalog, size_px: tuple[int, int], times_s: Array
) -> Iterator[Array]:
    session = whole_session.session
    blank_figure = create_figure([whole_session])
    for trial_index, frames in groupby(zip(session.find_trial_indices(times_s), times_s, strict=True), lambda x: x[0]):
        span_times_s = np.array([time_s for _, time_s in frames])
        if trial_index < 0:
            yield from _render_backgrounds(blank_figure, size_px, span_times_s)
        else:
            trial = session.trials[trial_index]
            figure = create_figure([trial], catalog.get_areas(trial.stimulus, session.areas_path))
            blank_figure = replace(blank_figure, background=figure.background)
            yield from _render_backgrounds(figure, size_px, span_times_s - trial.start_s)


def _render_backgrounds(figure: Figure, size_px: tuple[int, int], times_s: Array) -> Iterator[Array]:
    overlay = render_overlay(figure, size_px)
    reader = MediaReader(figure.media_path, max(size_px), figure.background) if figure.media_path else None
    rendered_stimulus = background = None
    for time_s in times_s:
        stimulus = reader.read_image(time_s) if reader else None
        if background is None or stimulus is not rendered_stimulus:
            background = np.array(render_figure(figure, stimulus, overlay))
            rendered_stimulus = stimulus
        yield background


def _draw_gaze(image: Array, figure: Figure, trial: TrialAnalysis, elapsed_s: float, color: str) -> None:
    """Nothing is drawn while gaze is missing or off the screen."""
    time_s = trial.start_s + elapsed_s
    if time_s >= trial.end_s or np.isnan(trial.session.gaze.get_point(time_s)).any():
        return
    points = trial.session.gaze.clip(max(trial.start_s, time_s - TRAIL_DURATION_S), time_s + 1e-9).points
    points = figure.map_gaze(trial, points[np.isfinite(points).all(1)])
    points_px = (points.clip(-1, 2) * image.shape[1::-1]).round().astype(np.int32)
    color_rgb = ImageColor.getrgb(color)
    cv2.polylines(image, [points_px], False, color_rgb, 2, cv2.LINE_AA)
    for ring_rgb, thickness in (((0, 0, 0), 7), (color_rgb, 3)):
        cv2.circle(image, points_px[-1].tolist(), GAZE_RADIUS_PX, ring_rgb, thickness, cv2.LINE_AA)
