"""`foveate stream`."""

from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import FoveateError
from ..core.sizes import parse_screen_mm, parse_size_px
from ..streaming.ports import OPEN_GAZE_PORT, OPTIKEY_PORT, WEBSOCKET_PORT
from .options import Model
from .progress import print_message
from .track_options import Mirrored, ProfileOption, resolve_profile

if TYPE_CHECKING:
    from ..application.stream_controller import StreamController
    from ..application.stream_run import StreamRun
    from ..capture.source import FrameSource
    from ..core.screen import Screen
    from ..streaming.output import PixelRectangle
    from ..ui.live.stream_launch import StreamGui

Port = Annotated[int, typer.Option(min=1, max=65535, metavar="PORT")]


def stream(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object per frame on standard output.")] = False,
    lsl: Annotated[bool, typer.Option("--lsl", help="Lab Streaming Layer, on the local network.")] = False,
    open_gaze: Annotated[bool, typer.Option("--open-gaze", help="The Open Gaze API, for PsychoPy and PyGaze.")] = False,
    websocket: Annotated[bool, typer.Option("--websocket", help="A WebSocket, and /webgazer.js.")] = False,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site that may use the WebSocket; may repeat.")
    ] = None,
    optikey: Annotated[bool, typer.Option("--optikey", help="OptiKey's UDP format.")] = False,
    pointer: Annotated[bool, typer.Option("--pointer", help="Move the mouse pointer. F9 pauses it.")] = False,
    dwell_s: Annotated[
        float | None, typer.Option(min=0, max=10, help="The pointer's dwell time; 0 never clicks. [default: 1.2]")
    ] = None,
    learn_clicks: Annotated[bool, typer.Option("--learn-clicks", help="Calibrate from your mouse clicks.")] = False,
    source: Annotated[str | None, typer.Option(help="demo, a video, or a camera's name. [default: a camera]")] = None,
    mirrored: Mirrored = False,
    profile: ProfileOption = None,
    seconds: Annotated[float | None, typer.Option(help="[default: until Ctrl+C, or the video's end]")] = None,
    screen_mm: Annotated[str | None, typer.Option(metavar="WxH", help="[default: the profile's]")] = None,
    screen_px: Annotated[str | None, typer.Option(metavar="WxH", help="[default: the monitor's]")] = None,
    monitor: Annotated[
        int | None, typer.Option(min=1, help="For targets and the pointer. [default: the window's]")
    ] = None,
    open_gaze_port: Port = OPEN_GAZE_PORT,
    websocket_port: Port = WEBSOCKET_PORT,
    optikey_port: Port = OPTIKEY_PORT,
    model: Model = None,
) -> None:
    """Send live gaze to other programs. Nothing is stored."""
    if not (as_json or lsl or open_gaze or websocket or optikey or pointer):
        raise typer.BadParameter("choose an output: --json, --lsl, --open-gaze, --websocket, --optikey or --pointer")
    if (allow_origin and not websocket) or (dwell_s is not None and not pointer):
        raise typer.BadParameter("--allow-origin needs --websocket, and --dwell-s needs --pointer")
    if seconds is not None and not seconds > 0:
        raise typer.BadParameter(f"--seconds must be above 0, not {seconds:g}")
    from ..application.dispatch import QueueDispatcher
    from ..application.display import has_display
    from ..application.stream_controller import DesktopOptions, StreamController
    from ..application.stream_run import StreamRun
    from ..application.tracking_controller import TrackingController
    from ..calibration.profile import load_profile
    from ..capture.video import VideoFile

    profile_path = resolve_profile(profile)
    loaded_profile = load_profile(profile_path) if profile_path else None
    size_mm = parse_screen_mm(screen_mm) if screen_mm else loaded_profile.setup.screen_mm if loaded_profile else None
    gui = None
    if pointer or learn_clicks or monitor or ((open_gaze or optikey) and has_display()):
        from ..ui.live.stream_launch import StreamGui

        gui = StreamGui(monitor)
    frame_source, screen = _open_source(source, mirrored, size_mm, gui)
    queue = QueueDispatcher()
    tracking = TrackingController(gui.dispatcher if gui else queue, model)
    streams = StreamController(tracking, _get_monitor_rectangle(screen, screen_px, gui))
    run = StreamRun(streams, seconds)
    # The outputs close first, since a video's pipeline waits for them.
    with closing(tracking), closing(streams), suppress(KeyboardInterrupt):
        streams.host.calibration_failed.connect(print_message)
        if as_json:
            _enable_json(run)
        if lsl:
            streams.enable_lsl(frame_source.camera)
        if open_gaze:
            streams.enable_open_gaze(open_gaze_port)
        if websocket:
            streams.enable_websocket(allow_origin or [], websocket_port)
        if optikey:
            streams.enable_optikey(optikey_port)
        if pointer or learn_clicks:
            dwell_s = DesktopOptions.dwell_s if dwell_s is None else dwell_s
            streams.enable_desktop(DesktopOptions(pointer, learn_clicks, dwell_s))
        tracking.start(frame_source, screen, gui.monitor.identifier if gui else "", loaded_profile)
        _print_addresses(streams)
        if gui:
            gui.run_until_finished(run)
        else:
            queue.run_until(lambda: run.is_finished)
    if run.error_message:
        raise FoveateError(run.error_message)
    for message in frame_source.describe_damage() if isinstance(frame_source, VideoFile) else ():
        print_message(message)


def _open_source(
    name: str | None, mirrored: bool, size_mm: tuple[float, float] | None, gui: StreamGui | None
) -> tuple[FrameSource, Screen]:
    """The screen has `size_mm`, or else the monitor's size, or else an assumed one."""
    from ..application.stream_run import PlaybackClock
    from ..capture.selection import select_source
    from ..capture.simulated import SimulatedParticipant
    from ..capture.video import VideoFile
    from ..core.screen import ASSUMED_SCREEN_MM, Screen

    screen = Screen(*size_mm) if size_mm else gui.monitor.screen if gui else Screen(*ASSUMED_SCREEN_MM)
    source = select_source(name, screen, mirrored=mirrored)
    if isinstance(source, VideoFile):
        source.clock = PlaybackClock()
    if not (size_mm or gui or isinstance(source, SimulatedParticipant)):
        print_message(f"assuming a screen of {screen.width_mm:g}x{screen.height_mm:g} mm; give --screen-mm")
    return source, screen


def _get_monitor_rectangle(screen: Screen, screen_px: str | None, gui: StreamGui | None) -> PixelRectangle:
    from ..streaming.output import PixelRectangle

    rectangle = gui.monitor_px if gui else PixelRectangle(0, 0, *screen.nominal_size_px)
    return PixelRectangle(rectangle.left, rectangle.top, *parse_size_px(screen_px)) if screen_px else rectangle


def _enable_json(run: StreamRun) -> None:
    from ..application.stream_controller import OutputKind
    from ..streaming.json_lines import JsonOutput

    # Unbuffered, so that a stalled reader cannot block interpreter shutdown.
    standard_output = open(1, "wb", buffering=0, closefd=False)  # noqa: SIM115
    run.streams.enable(OutputKind.JSON, lambda: JsonOutput(standard_output, run.finish))


def _print_addresses(streams: StreamController) -> None:
    from ..streaming.server import LoopbackServer

    for kind, output in streams.outputs.items():
        if isinstance(output, LoopbackServer):
            print_message(f"{kind}: listening on {output.address}")


COMMANDS = (stream,)
