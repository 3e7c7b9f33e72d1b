"""`foveate study` and `foveate import`."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..calibration.method import Method
from ..core.clock import SYSTEM_CLOCK, SimulatedClock
from ..core.errors import FoveateError
from ..core.screen import ASSUMED_SCREEN_MM, Screen
from ..core.sizes import parse_screen_mm, parse_size_px
from ..session.consent import Consent
from ..session.templates import StudyTemplate, create_study
from .options import Model
from .progress import print_fields, print_message, show_progress
from .record import MonitorOption, run_recording
from .track_options import Mirrored

if TYPE_CHECKING:
    from ..recording.import_job import ImportedSession

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="A study's directory, or its study.toml.")]
study_app = typer.Typer(name="study", help="Create, check and run a study.", rich_markup_mode=None)


@study_app.command("new")
def create_new_study(
    directory: Annotated[Path, typer.Argument(help="The study's directory.")],
    template: Annotated[StudyTemplate, typer.Option(case_sensitive=False)] = StudyTemplate.EXAMPLE,
) -> None:
    """Create a study from a template."""
    create_study(directory, template)


@study_app.command("check")
def check_study_files(path: StudyPath) -> None:
    """Check the study file, its tasks and every stimulus."""
    from ..recording.enrollment import Roster
    from ..recording.study_check import load_checked_study
    from ..recording.study_plan import plan_participant

    with show_progress() as report_progress:
        study = load_checked_study(path, report_progress)
    roster = Roster(study)
    plans = [plan_participant(study.design, index) for index in range(max(1, len(study.design.groups)))]
    print_fields(
        {
            "Title": study.design.title,
            "Steps": ", ".join(step.type for step in study.design.steps),
            "Stimuli": str(len(study.media)),
            "Trials": ", ".join(
                f"{plan.trial_count} in group {plan.group}" if plan.group else str(plan.trial_count) for plan in plans
            ),
            "Participants": str(roster.participant_count),
            "Interrupted": ", ".join(enrollment.code for enrollment in roster.list_interrupted()) or "none",
        }
    )


@study_app.command("run")
def run_study(
    path: StudyPath,
    participant: Annotated[str | None, typer.Option(help="A new code. [default: the next number]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue this participant at the next trial.")] = False,
    source: Annotated[str | None, typer.Option(help="demo, or a camera's name. [default: a camera]")] = None,
    screen_mm: Annotated[str | None, typer.Option(metavar="WxH", help="The screen's size.")] = None,
    screen_px: Annotated[str | None, typer.Option(metavar="WxH", help="[default: the monitor's]")] = None,
    monitor: MonitorOption = 1,
    mirrored: Mirrored = False,
    glasses: Annotated[bool | None, typer.Option("--glasses/--no-glasses", show_default=False)] = None,
    light: Annotated[str | None, typer.Option(help="The lighting, such as daylight or dim.")] = None,
    consent: Annotated[Consent | None, typer.Option(case_sensitive=False)] = None,
    model: Model = None,
) -> None:
    """Run a study with one participant. The demo participant needs no display, and responds automatically."""
    from ..capture.selection import select_source
    from ..capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
    from ..recording.enrollment import Roster, build_study_options
    from ..recording.options import RecordingOptions
    from ..recording.recorder import Recorder
    from ..recording.simulated_responses import SimulatedResponder
    from ..recording.study_check import load_checked_study
    from ..recording.study_protocol import StudyProtocol

    if resume and participant is None:
        raise typer.BadParameter("--resume needs --participant")
    with show_progress() as report_progress:
        study = load_checked_study(path, report_progress)
    roster = Roster(study)
    code = roster.suggest_code() if participant is None else participant
    enrollment = roster.resume_participant(code) if resume else roster.enroll_participant(code)
    size_mm = parse_screen_mm(screen_mm) if screen_mm else None
    screen = Screen(*size_mm or ASSUMED_SCREEN_MM)
    size_px = parse_size_px(screen_px) if screen_px else None
    base_options = RecordingOptions(screen_px=size_px, glasses=glasses, light=light, consent=consent, monitor=monitor)
    options = build_study_options(study, enrollment, base_options, screen)
    protocol = StudyProtocol(study, enrollment.plan)
    uses_lsl = options.lsl or options.lsl_markers or options.lsl_reference
    frame_source = select_source(
        source, screen, mirrored=mirrored, clock=SYSTEM_CLOCK if uses_lsl else SimulatedClock()
    )
    if isinstance(frame_source, SimulatedParticipant):
        frame_source.bias_mm = DEMO_BIAS_MM
    recorder = Recorder(enrollment.session_path, source=frame_source, screen_mm=size_mm, model=model, **vars(options))
    recorder.header_fields |= enrollment.header_fields
    responder = SimulatedResponder(protocol)
    run_recording(
        recorder, [protocol], model, monitor, lambda scene: responder.respond_to_scene(recorder.session_recorder, scene)
    )


def import_videos(
    manifest: Annotated[Path, typer.Argument(help="A table of participant,video,log,screen_px,screen_mm.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="STUDY", help="The study's directory.")],
    stimuli: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="The trials' images, if they were centered and fit the screen."
        ),
    ] = None,
    calibrator: Annotated[Method, typer.Option(case_sensitive=False)] = Method.RIDGE,
    model: Model = None,
    jobs: Annotated[int, typer.Option(min=1, help="The number of videos to import in parallel.")] = min(
        8, os.process_cpu_count() or 1
    ),
) -> None:
    """Make a study's sessions from videos and their logs of start_s,end_s,type,name,x,y."""
    from ..recording.import_job import ImportSettings
    from ..recording.import_manifest import read_manifest
    from ..recording.importing import import_participants

    entries, row_errors = read_manifest(manifest)
    row_count = len(entries) + len(row_errors)
    failure_count = len(row_errors)
    for error in row_errors:
        print_message(error)
    outcomes = import_participants(entries, output, ImportSettings(calibrator, model, stimuli), jobs)
    with show_progress() as report_progress, closing(outcomes):
        report_progress("Importing", 0, len(entries))
        for completed_count, (entry, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, FoveateError):
                failure_count += 1
                print_message(f"{entry.participant}: {outcome}")
            else:
                print(f"{entry.participant}: {_describe_import(outcome)}", file=sys.stderr)
                for note in outcome.notes if outcome else ():
                    print_message(f"{entry.participant}: {note}")
            report_progress("Importing", completed_count, len(entries))
    if failure_count:
        if row_count > 1:
            print_message(f"{manifest}: {failure_count} of {row_count} participants were not imported")
        raise typer.Exit(1)


def _describe_import(session: ImportedSession | None) -> str:
    if session is None:
        return "already imported."
    accuracy = f"Accuracy: {session.quality.accuracy_deg:.1f} degrees." if session.quality else "No validation."
    counts = f"{session.frame_count:,} frames, {session.valid_count:,} with gaze, {session.trial_count:,} trials."
    return f"{counts} {'' if session.is_calibrated else 'Not calibrated. '}{accuracy}"


import_app = typer.Typer(rich_markup_mode=None)  # `import` is a keyword, so the function cannot have that name
import_app.command("import")(import_videos)

COMMANDS = (study_app, import_app)
