"""`foveate export`, `report` and `review`."""

from pathlib import Path
from typing import Annotated

import typer

from ..analysis.defaults import DEFAULT_BIN_MS, DEFAULT_MAX_ERROR_DEG, DEFAULT_MIN_TRACKED_SHARE
from ..export.formats import DEFAULT_BIDS_TASK, ExportFormat, ImageFormat
from .options import Force
from .progress import print_fields, print_message, show_progress

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="A study, a directory of sessions, or one session.")]
AreasPath = Annotated[Path | None, typer.Option("--areas", help="An areas file to use instead of the study's own.")]
Participants = Annotated[list[str] | None, typer.Option("--participant", help="Only this participant. Repeatable.")]
MinTrackedShare = Annotated[
    float, typer.Option(min=0, max=1, help="Exclude participants with gaze in less of the time.")
]
MaxErrorDeg = Annotated[float, typer.Option(min=0, help="Exclude participants with a larger error.")]


def export(
    study_path: StudyPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, or a directory for data sets and images.")],
    export_format: Annotated[ExportFormat, typer.Option("--format", case_sensitive=False)] = ExportFormat.CSV,
    areas_path: AreasPath = None,
    participants: Participants = None,
    stimulus: Annotated[str | None, typer.Option(help="Only this stimulus, in images, replay and timecourse.")] = None,
    condition: Annotated[str | None, typer.Option(help="Only this condition, in the same formats.")] = None,
    trial: Annotated[int | None, typer.Option(min=1, help="Only this trial number, in the same formats.")] = None,
    step_ms: Annotated[int | None, typer.Option(min=1, max=10_000, help="Resample csv or bids at this step.")] = None,
    bin_ms: Annotated[int, typer.Option(min=10, max=600_000, help="The bin of bins and timecourse.")] = DEFAULT_BIN_MS,
    task: Annotated[str, typer.Option(help="The task's name in bids.")] = DEFAULT_BIDS_TASK,
    image_format: Annotated[
        ImageFormat, typer.Option(case_sensitive=False, help="Of the images in an output directory.")
    ] = ImageFormat.PNG,
    min_tracked_share: MinTrackedShare = DEFAULT_MIN_TRACKED_SHARE,
    max_error_deg: MaxErrorDeg = DEFAULT_MAX_ERROR_DEG,
    force: Force = False,
) -> None:
    """Export a study or a session as tables, images, a video or a data set."""
    from ..analysis.data_quality import ExclusionCriteria
    from ..analysis.study_analysis import TrialFilter, analyze_study, open_recorded_study
    from ..export.options import ExportOptions
    from ..export.writing import write_export

    study = open_recorded_study(study_path, participants or ())
    trial_filter = TrialFilter(stimulus=stimulus, condition=condition, trial_number=trial)
    options = ExportOptions(step_ms, task, areas_path, bin_ms, trial_filter, image_format, force)
    with show_progress() as report_progress:
        analysis = analyze_study(study, ExclusionCriteria(min_tracked_share, max_error_deg), report_progress)
        warnings = write_export(analysis, export_format, output, options, report_progress)
    for warning in warnings:
        print_message(warning)


def report(
    study_path: StudyPath,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Also write an HTML report.")] = None,
    areas_path: AreasPath = None,
    participants: Participants = None,
    min_tracked_share: MinTrackedShare = DEFAULT_MIN_TRACKED_SHARE,
    max_error_deg: MaxErrorDeg = DEFAULT_MAX_ERROR_DEG,
    force: Force = False,
) -> None:
    """Print the data quality of a study or a session."""
    from ..analysis.data_quality import ExclusionCriteria
    from ..analysis.study_analysis import analyze_study, open_recorded_study
    from ..export.options import ExportOptions
    from ..export.summary import describe_session, describe_session_quality, describe_study
    from ..export.writing import write_export

    study = open_recorded_study(study_path, participants or ())
    options = ExportOptions(areas_path=areas_path, force=force)
    with show_progress() as report_progress:
        analysis = analyze_study(study, ExclusionCriteria(min_tracked_share, max_error_deg), report_progress)
        warnings = write_export(analysis, ExportFormat.REPORT, output, options, report_progress) if output else []
    for warning in warnings:
        print_message(warning)
    session, *other_sessions = analysis.sessions
    print_fields(
        describe_study(analysis) if other_sessions else describe_session(session) | describe_session_quality(session)
    )


def review(study_path: StudyPath) -> None:
    """Replay a study or a session, with its fixations, heatmaps and areas of interest."""
    from ..ui.review.launch import run_review

    run_review(study_path)


COMMANDS = (review, report, export)
