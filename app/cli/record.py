"""`foveate record`."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.clock import SYSTEM_CLOCK, SimulatedClock
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..core.sizes import parse_screen_mm, parse_size_px
from ..session.camera_position import CameraPosition
from .options import Model
from .progress import print_message, show_progress
from .track_options import Mirrored, ProfileOption, resolve_profile

if TYPE_CHECKING:
    from ..recording.protocol import Block
    from ..recording.recorder import Recorder
    from ..recording.scenes import Scene
    from ..recording.session_recorder import RecordingSummary

SourceOption = Annotated[str | None, typer.Option(help="demo, a video, or a camera's name. [default: a camera]")]
MonitorOption = Annotated[int, typer.Option(min=1, help="The participant's monitor.")]


def record(
    output: Annotated[Path, typer.Option("--output", "-o", help="A new directory for the session.")],
    source: SourceOption = None,
    seconds: Annotated[
        float | None, typer.Option(help="Of free viewing. [default: 120; all of a video; none after other blocks]")
    ] = None,
    participant: Annotated[str, typer.Option(help="The participant's code.")] = "",
    profile: ProfileOption = None,
    screen_mm: Annotated[str | None, typer.Option(metavar="WxH", help="[default: the profile's]")] = None,
    screen_px: Annotated[str | None, typer.Option(metavar="WxH", help="[default: unknown]")] = None,
    camera_position: Annotated[
        CameraPosition, typer.Option("--camera-place", case_sensitive=False)
    ] = CameraPosition.ABOVE,
    mirrored: Mirrored = False,
    video: Annotated[bool, typer.Option("--video", help="Store the face video.")] = False,
    record_screen: Annotated[bool, typer.Option("--record-screen", help="Store a video of free viewing.")] = False,
    task: Annotated[list[str] | None, typer.Option(help="A task's name or file to show first; may repeat.")] = None,
    images: Annotated[Path | None, typer.Option(help="A directory of images to show.")] = None,
    image_seconds: Annotated[float, typer.Option(help="The duration of each image.")] = 5,
    drift_check: Annotated[bool, typer.Option("--drift-check", help="Show one target between blocks.")] = False,
    corrects_drift: Annotated[bool, typer.Option("--top-up", help="As --drift-check, with drift correction.")] = False,
    monitor: MonitorOption = 1,
    lsl: Annotated[bool, typer.Option("--lsl", help="Send gaze over LSL, on the local network.")] = False,
    lsl_markers: Annotated[str, typer.Option(metavar="NAME", help="Record this LSL stream as markers.")] = "",
    lsl_reference: Annotated[str, typer.Option(metavar="NAME", help="Record this LSL gaze stream too.")] = "",
    model: Model = None,
) -> None:
    """Record a session. In a terminal, each line that you type is a marker; Ctrl+C stops early."""
    from ..capture.selection import select_source
    from ..capture.video import VideoFile
    from ..recording.protocol import FreeViewing, Images, Tasks, insert_drift_checks
    from ..recording.recorder import Recorder, resolve_screen_size_mm
    from ..session.design import FREE_VIEWING_S, MAX_DURATION_S

    profile_path = resolve_profile(profile)
    size_mm = parse_screen_mm(screen_mm) if screen_mm else None
    screen = Screen(*resolve_screen_size_mm(size_mm, profile_path))
    frame_source = select_source(source, screen, mirrored=mirrored)
    is_video = isinstance(frame_source, VideoFile)
    if isinstance(frame_source, VideoFile):  # without LSL peers nothing needs real time, so no frame is dropped
        frame_source.clock = SYSTEM_CLOCK if lsl or lsl_markers or lsl_reference else SimulatedClock()
        if record_screen:
            raise typer.BadParameter("--record-screen needs a live source, not a video")
    blocks: list[Block] = [*([Tasks(*task)] if task else []), *([Images(images, image_seconds)] if images else [])]
    if seconds is not None or not blocks:
        default_s = MAX_DURATION_S if is_video else FREE_VIEWING_S
        blocks.append(FreeViewing(default_s if seconds is None else seconds, record_screen))
    elif record_screen:
        raise typer.BadParameter("--record-screen applies to free viewing; give --seconds")
    if drift_check or corrects_drift:
        if len(blocks) < 2:
            raise typer.BadParameter("a drift check goes between blocks: give two of --task, --images and --seconds")
        blocks = insert_drift_checks(blocks, corrects_drift)
    recorder = Recorder(
        output,
        source=frame_source,
        screen_mm=size_mm,
        profile=profile_path,
        model=model,
        participant=participant,
        video=video,
        screen_px=parse_size_px(screen_px) if screen_px else None,
        camera_mm=camera_position.get_camera_mm(screen),
        lsl=lsl,
        lsl_markers=lsl_markers,
        lsl_reference=lsl_reference,
        monitor=monitor,
    )
    run_recording(recorder, blocks, model, monitor)


def run_recording(
    recorder: Recorder,
    blocks: Sequence[Block],
    model: Path | None,
    monitor: int,
    on_scene: Callable[[Scene], None] = lambda _: None,
) -> None:
    """Record `blocks` and print the outcome. For a camera they are displayed; otherwise `on_scene` receives them."""
    from ..capture.camera import Camera
    from ..capture.video import VideoFile
    from ..recording.protocol import check_source_sees_blocks

    check_source_sees_blocks(recorder.source, blocks)
    if recorder.screen_assumed:
        print_message("assuming a screen of {:g}x{:g} mm; give --screen-mm".format(*recorder.tracker.setup.screen_mm))
    if isinstance(recorder.source, Camera) and any(block.needs_display for block in blocks):
        summary, error_message = _record_on_stage(recorder, blocks, model, monitor)
    else:
        summary, error_message = _record_without_display(recorder, blocks, on_scene)
    if summary is None or not summary.frame_count:
        raise FoveateError(error_message or f"{recorder.path}: nothing was recorded")
    if error_message:
        raise FoveateError(f"{error_message}; what was recorded until then is in {recorder.path}")
    for note in (
        *summary.notes,
        *(recorder.source.describe_damage() if isinstance(recorder.source, VideoFile) else ()),
    ):
        print_message(note)
    print(f"{recorder.path}: {summary.format_counts()}", file=sys.stderr)
    if recorder.options.lsl_reference:
        from .sessions import reference

        reference(recorder.path)


def _record_on_stage(
    recorder: Recorder, blocks: Sequence[Block], model: Path | None, monitor: int
) -> tuple[RecordingSummary | None, str]:
    from ..application.recording_run import RecordingPlan
    from ..ui.study.launch import present_recording

    plan = RecordingPlan(recorder.path, blocks, recorder.options, True, recorder.header_fields)
    run = present_recording(plan, recorder.source, recorder.tracker.screen, recorder.tracker.profile, model, monitor)
    return (run.summary, run.error_message) if run else (None, "")


def _record_without_display(
    recorder: Recorder, blocks: Sequence[Block], on_scene: Callable[[Scene], None]
) -> tuple[RecordingSummary | None, str]:
    from ..capture.video import VideoFile
    from ..recording.scenes import Desktop

    source = recorder.source
    try:
        with suppress(KeyboardInterrupt), recorder, show_progress() as report_progress:
            if source.clock.is_realtime and sys.stdin and sys.stdin.isatty():
                threading.Thread(target=_mark_typed_lines, args=(recorder,), daemon=True).start()
            for scene in recorder.scenes(blocks, paced=True):
                on_scene(scene)
                if isinstance(source, VideoFile):
                    report_progress("Recording", source.position_s, source.duration_s)
                else:
                    remaining_text = f", {scene.left_s:.0f} s left" if isinstance(scene, Desktop) else ""
                    report_progress(f"Recording{remaining_text}", 0, 0)
    except FoveateError as error:
        return recorder.summary, str(error)
    return recorder.summary, ""


def _mark_typed_lines(recorder: Recorder) -> None:
    """Reads its own file object, because a thread that holds the lock of sys.stdin aborts the interpreter's exit."""
    with suppress(FoveateError, UnicodeDecodeError), open(0, closefd=False) as lines:
        for line in lines:
            recorder.mark(line.strip() or "Enter", origin="key")


COMMANDS = (record,)
