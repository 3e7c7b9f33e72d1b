"""`foveate track`."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..calibration.method import Method
from ..core.errors import FoveateError
from ..core.sizes import parse_screen_mm
from ..session.outputs import match_prefix, refuse_overwriting
from .batch_outputs import build_output_paths
from .options import Force, Model
from .progress import print_message, show_progress
from .track_options import Mirrored, ProfileOption, resolve_profile

if TYPE_CHECKING:
    from ..tracking.video_job import VideoJob

DEFAULT_JOB_COUNT = min(8, os.process_cpu_count() or 1)
_is_gaze_table = match_prefix("frame,time_s,x,y,valid,reason,")


def track(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Videos, each of one person.")],
    screen_mm: Annotated[str, typer.Option(metavar="WxH", help="The display area in millimetres: 597x336.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A CSV file, or - for stdout; for several videos, a directory.")
    ],
    calibration: Annotated[
        Path | None,
        typer.Option(
            help="A table of frame,x,y or time_s,x,y. For several videos, its path relative to each: {name}.csv."
        ),
    ] = None,
    calibrator: Annotated[Method | None, typer.Option(case_sensitive=False, help="[default: auto]")] = None,
    save_profile: Annotated[Path | None, typer.Option(help="Write the calibration to this file.")] = None,
    profile: ProfileOption = None,
    mirrored: Mirrored = False,
    model: Model = None,
    jobs: Annotated[int, typer.Option(min=1, help="The number of videos to track in parallel.")] = DEFAULT_JOB_COUNT,
    force: Force = False,
) -> None:
    """Track videos, and write one row per frame."""
    size_mm = parse_screen_mm(screen_mm)
    is_batch = len(videos) > 1
    uses_stdout = str(output) == "-"
    if calibration and profile:
        raise typer.BadParameter("give --calibration or --profile, not both")
    if not calibration and (save_profile or calibrator not in (None, Method.AUTO)):
        raise typer.BadParameter("--calibrator and --save-profile need --calibration")
    if is_batch and (save_profile or uses_stdout):
        raise typer.BadParameter(f"{'--save-profile' if save_profile else '-o -'} takes one video")

    from ..calibration.profile import is_profile_file
    from ..tracking.video_job import VideoJob

    profile_path = resolve_profile(profile)
    output_paths = [None if uses_stdout else output]
    if is_batch or (os.path.isdir(output) and not uses_stdout):  # noqa: PTH112 (Path.is_dir raises on a long name)
        output_paths = [*build_output_paths(videos, output)]
    target_paths = [calibration]
    if is_batch or "{name}" in str(calibration):
        target_paths = [
            calibration and video.parent / str(calibration).replace("{name}", video.stem) for video in videos
        ]
    refuse_overwriting(
        [*videos, *target_paths, profile_path, model],
        [*output_paths, save_profile],
        lambda path: is_profile_file(path) if path == save_profile else _is_gaze_table(path),
        force,
    )
    video_jobs = [
        VideoJob(
            input_path=video,
            output_path=output_path,
            screen_mm=size_mm,
            target_path=target_path,
            method=calibrator or Method.AUTO,
            profile_output_path=save_profile,
            profile_path=profile_path,
            model_path=model,
            mirrored=mirrored,
        )
        for video, output_path, target_path in zip(videos, output_paths, target_paths, strict=True)
    ]
    if is_batch:
        _run_batch(video_jobs, jobs)
    else:
        with show_progress() as report_progress:
            print(*video_jobs[0].run(report_progress), sep="\n", file=sys.stderr)


def _run_batch(jobs: list[VideoJob], worker_count: int) -> None:
    """Print each job's messages or error as it ends. Raises FoveateError afterwards if any job failed."""
    from ..core.parallel import run_in_parallel

    failure_count = 0
    results = run_in_parallel({job.input_path: job.run for job in jobs}, worker_count)
    with show_progress() as report_progress, closing(results):
        report_progress("Tracking videos", 0, len(jobs))
        for completed_count, (_, result) in enumerate(results, 1):
            if isinstance(result, FoveateError):
                failure_count += 1
                print_message(result)
            else:
                print(*result, sep="\n", file=sys.stderr)
            report_progress("Tracking videos", completed_count, len(jobs))
    if failure_count:
        raise FoveateError(f"{failure_count} of {len(jobs)} videos could not be tracked")


COMMANDS = (track,)
