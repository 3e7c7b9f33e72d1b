"""The `foveate` command."""

import signal
import sys
import warnings
from importlib.metadata import version
from types import ModuleType

import typer

from ..core.errors import FoveateError
from . import (
    doctor,
    evaluate,
    export,
    info,
    pupil,
    record,
    sessions,
    stream,
    study,
    track,
    train_gaze,
    train_pupil,
    window,
)
from .progress import print_message


def _register_commands(group: typer.Typer, *modules: ModuleType) -> typer.Typer:
    """Each entry of a module's `COMMANDS` is a function, or a `Typer` with subcommands."""
    for command in (command for module in modules for command in module.COMMANDS):
        if isinstance(command, typer.Typer):
            group.add_typer(command)
        else:
            group.command()(command)
    return group


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(window.open_window)
_register_commands(app, window, doctor, stream, track, record, study, export, sessions, evaluate, pupil, info)
_train_app = typer.Typer(name="train", help="Make the models. Needs the `train` extra.", rich_markup_mode=None)
app.add_typer(_register_commands(_train_app, train_gaze, train_pupil))


def run_command(arguments: list[str]) -> int:
    """Run `foveate` with these arguments, and return its exit status."""
    if arguments == ["--version"]:
        print("Foveate", version("foveate"))
        return 0
    try:
        return app(arguments, prog_name="foveate", standalone_mode=False) or 0
    except FoveateError as error:
        print_message(error)
        return 1
    except typer.TyperException as error:
        print_message(error.format_message())
        return 2


def main() -> None:
    warnings.showwarning = lambda message, *_: print_message(message)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind as for Ctrl+C, which removes temporary files
    sys.exit(run_command(sys.argv[1:]))
