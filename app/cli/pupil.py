"""`foveate pupil`."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import FoveateError
from ..core.files import wrap_read_errors
from ..session.outputs import refuse_overwriting
from .batch_outputs import build_output_paths
from .event_options import LabelRateOption, SensorOption, TimeUnitOption, parse_sensor
from .options import Force
from .progress import print_message, show_progress

if TYPE_CHECKING:
    from ..application.event_job import PupilJob
    from .pupil_report import Outcome

SUMMARY_FILE_NAME = "summary.csv"


def pupil(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="EVENTS...", help="Event-camera recordings of one eye, or directories of them."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file; for several recordings, a directory.")],
    causal: Annotated[bool, typer.Option("--causal", help="Use no event from after a row's time.")] = False,
    fixed_windows: Annotated[bool, typer.Option("--fixed-windows", help="Keep every window at 10 ms.")] = False,
    labels: Annotated[
        Path | None, typer.Option(help="Labels to score against, if not in the recording's directory.")
    ] = None,
    label_rate: LabelRateOption = None,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    model: Annotated[Path | None, typer.Option(help="A model made by `foveate train pupil`.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="The number of parallel processes.")] = min(8, os.cpu_count() or 1),
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array with one object per recording.")] = False,
    force: Force = False,
) -> None:
    """Track the pupil in event-camera recordings. Writes 100 rows per second, and a table of saccades and blinks."""
    from ..application.event_job import PupilJob
    from ..application.event_outputs import get_movements_path, is_summary_table
    from ..events.windows import Windowing
    from . import pupil_report

    sensor_px = parse_sensor(sensor)
    paths = _expand_directories(inputs)
    if labels and len(paths) > 1:
        raise typer.BadParameter("--labels takes one recording; with several, labels are found beside each")
    is_batch = paths != inputs or len(paths) > 1 or output.is_dir()
    output_paths = build_output_paths(paths, output) if is_batch else [output]
    summary_path = output / SUMMARY_FILE_NAME if is_batch else None
    # Each job validates its own outputs. Across jobs, only path collisions need to be checked.
    all_output_paths = [*output_paths, *map(get_movements_path, output_paths), summary_path]
    refuse_overwriting([*paths, labels, model], all_output_paths, is_summary_table, force=True)
    refuse_overwriting([], [summary_path], is_summary_table, force)
    windowing = Windowing(causal, adaptive=not fixed_windows)
    pupil_jobs = [
        PupilJob(path, output_path, windowing, model, sensor_px, time_unit, labels, label_rate, force)
        for path, output_path in zip(paths, output_paths, strict=True)
    ]
    outcomes = _run_batch(pupil_jobs, jobs) if is_batch else _run_single_job(pupil_jobs[0])
    failure_count = sum(isinstance(result, FoveateError) for _, result in outcomes)
    if summary_path and failure_count < len(outcomes):
        pupil_report.write_summary(summary_path, outcomes)
    if as_json:
        pupil_report.print_json(outcomes)
    elif is_batch:
        pupil_report.print_summary(outcomes)
    else:
        pupil_report.print_scores(outcomes[0])
    if failure_count:
        raise FoveateError(f"{failure_count} of {len(outcomes)} recordings could not be tracked")


def _expand_directories(inputs: list[Path]) -> list[Path]:
    """Replace each directory by the recordings in it, and remove duplicates."""
    from ..application.event_outputs import is_pupil_output
    from ..events.reading import find_recordings

    paths = []
    for path in inputs:
        if not path.is_dir():
            paths.append(path)
            continue
        with wrap_read_errors(path):
            recordings = [file for file in find_recordings(path) if not is_pupil_output(file)]
        if not recordings:
            raise FoveateError(f"{path}: contains no event recordings")
        paths += recordings
    return list(dict.fromkeys(paths))


def _run_single_job(job: PupilJob) -> list[Outcome]:
    from .pupil_report import list_messages

    with show_progress() as report_progress:
        outcome = job, job.run(report_progress)
    for message in list_messages(outcome):
        print_message(message)
    return [outcome]


def _run_batch(jobs: list[PupilJob], worker_count: int) -> list[Outcome]:
    """Returns the outcomes in the order of `jobs`."""
    from ..core.parallel import run_in_parallel
    from .pupil_report import list_messages

    jobs_by_path = {job.path: job for job in jobs}
    outcomes: dict[Path, Outcome] = {}
    results = run_in_parallel({job.path: job.run for job in jobs}, worker_count)
    with show_progress() as report_progress, closing(results):
        report_progress("Tracking recordings", 0, len(jobs))
        for path, result in results:
            outcomes[path] = jobs_by_path[path], result
            for message in list_messages(outcomes[path]):
                print_message(message)
            report_progress("Tracking recordings", len(outcomes), len(jobs))
    return [outcomes[job.path] for job in jobs]


COMMANDS = (pupil,)
