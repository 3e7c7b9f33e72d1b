"""The commands that open a window, and those that list its cameras and profiles."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.directories import DATA_DIRECTORY
from .options import Model

PupilModel = Annotated[Path | None, typer.Option(help="A pupil network made by `foveate train pupil`.")]
TaskFiles = Annotated[
    list[Path] | None, typer.Option("--task", metavar="FILE", help="A custom calibration task; may repeat.")
]
EventFile = Annotated[Path | None, typer.Option(help="An event recording to play.")]


def open_window(
    context: typer.Context,
    camera: Annotated[str | None, typer.Option(help="A camera's name, or part of it.")] = None,
    video: Annotated[Path | None, typer.Option(help="Play a video instead of a camera.")] = None,
    task: TaskFiles = None,
    model: Model = None,
    pupil_model: PupilModel = None,
    events: EventFile = None,
) -> None:
    """Real-time gaze tracking with an ordinary webcam. Without a command, opens the window."""
    if context.invoked_subcommand:
        if camera or video or task or model or pupil_model or events:
            raise typer.BadParameter(f"options go after the word {context.invoked_subcommand}")
        return
    if camera and video:
        raise typer.BadParameter("give --camera or --video, not both")
    from ..capture.camera import find_camera
    from ..capture.video import VideoFile
    from ..ui.main.launch import run_window

    source = find_camera(camera) if camera else VideoFile(video) if video else None
    run_window(source, task or [], model, pupil_model, events)


def demo(
    kiosk: Annotated[bool, typer.Option("--kiosk", help="Stand mode: full screen, and nothing is stored.")] = False,
    present: Annotated[bool, typer.Option("--present", help="Presenter mode: pages that explain the methods.")] = False,
    camera: Annotated[
        str | None,
        typer.Option(help="A camera's name, or demo. [default: demo for --present, the window's camera for --kiosk]"),
    ] = None,
    image: Annotated[
        list[Path] | None, typer.Option(help="For --kiosk: an image for visitors, or a directory of them; may repeat.")
    ] = None,
    logo: Annotated[Path | None, typer.Option(help="For --kiosk: an image to show in a corner.")] = None,
    events: EventFile = None,
    task: TaskFiles = None,
    model: Model = None,
    pupil_model: PupilModel = None,
) -> None:
    """Open the window with a simulated participant and a simulated event recording, a stand, or presenter mode."""
    if not kiosk and (image or logo):
        raise typer.BadParameter("--image and --logo require --kiosk")
    if camera and not (kiosk or present):
        raise typer.BadParameter("--camera requires --kiosk or --present")
    if kiosk and (task or present):
        raise typer.BadParameter("--task and --present cannot be combined with --kiosk")
    from ..capture.camera import find_camera, list_cameras

    source = find_camera(camera) if camera and camera != "demo" else None
    if kiosk:
        from ..ui.stand.launch import run_stand

        source = source if camera else next(iter(list_cameras()), None)
        run_stand(source, model, pupil_model, image or [], logo, events)
    else:
        from ..ui.main.launch import run_window

        run_window(source, task or [], model, pupil_model, events, demo=True, present=present)


def cameras() -> None:
    """List the cameras by name."""
    from ..capture.camera import list_cameras

    print("\n".join(camera.camera for camera in list_cameras()) or "No camera was found.")


def profiles(
    rename: Annotated[tuple[str, str] | None, typer.Option(metavar="NAME NEW_NAME", help="Rename a profile.")] = None,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete a profile.")] = None,
) -> None:
    """List, rename or delete the profiles saved in the window. `--profile` accepts their names."""
    if rename and delete is not None:
        raise typer.BadParameter("give --rename or --delete, not both")
    from ..application.profile_table import format_profile_table
    from ..calibration.store import ProfileStore

    store = ProfileStore(DATA_DIRECTORY / "profiles")
    if rename:
        store.rename(*rename)
    elif delete is not None:
        store.delete(delete)
    entries = store.list_profiles()
    print(format_profile_table(entries) if entries else f"There are no profiles in {store.directory}.")


COMMANDS = (demo, cameras, profiles)
