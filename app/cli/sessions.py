"""`foveate reference` and `foveate retrack`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..calibration.method import Method
from .options import Model, SessionPath
from .progress import print_fields, print_message, show_progress
from .track_options import ProfileOption, resolve_profile


def reference(
    session_path: SessionPath,
    tobii: Annotated[Path | None, typer.Argument(help="A Tobii export. [default: the gaze from LSL]")] = None,
    marker: Annotated[str | None, typer.Option(help="Use only this marker.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Take the markers' offset as it is, without the lag.")] = False,
    offset_s: Annotated[
        float | None, typer.Option("--offset", metavar="SECONDS", help="Session time minus reference time.")
    ] = None,
    recording: Annotated[
        str | None,
        typer.Option(help="If the export contains several: a recording, a participant or PARTICIPANT/RECORDING."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the session's reference.")] = False,
) -> None:
    """Align a reference tracker with a session, and print the error against it."""
    if offset_s is not None and (marker or exact):
        raise typer.BadParameter("give --offset or a marker, not both")
    from ..session.reader import open_session
    from ..session.reference.attached import attach_reference
    from ..session.reference.tobii import read_tobii

    session = open_session(session_path)
    imported_reference = read_tobii(tobii, recording) if tobii else None
    for note in imported_reference.notes if imported_reference else ():
        print_message(f"{tobii}: {note}")
    comparison = attach_reference(
        session, imported_reference, marker, is_marker_exact=exact, offset_s=offset_s, force=force
    )
    print_fields(comparison.format_lines())


def retrack(
    session_path: SessionPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new directory for the result.")],
    profile: ProfileOption = None,
    calibrator: Annotated[Method, typer.Option(case_sensitive=False)] = Method.AUTO,
    model: Model = None,
) -> None:
    """Track a session's face video again, into a new session. Without --profile, calibrate on the session's tasks."""
    if profile and calibrator is not Method.AUTO:
        raise typer.BadParameter("give --calibrator or --profile, not both")
    from ..recording import retracking
    from ..session.reader import open_session

    session = open_session(session_path)
    with show_progress() as report_progress:
        retracked_session = retracking.retrack(
            session, output, resolve_profile(profile), model, calibrator, report_progress
        )
    calibrator_name = retracked_session.header.calibrator or "none"
    print(f"{output}: {len(retracked_session.time_s)} frames. Calibrator: {calibrator_name}.", file=sys.stderr)


COMMANDS = (reference, retrack)
