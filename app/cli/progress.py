"""Progress bars and messages for the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from ..core.progress import ProgressCallback

_LOG_INTERVAL_S = 5.0


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """A transient bar in a terminal; otherwise a line every `_LOG_INTERVAL_S`."""
    console = Console(stderr=True)
    last_log_s = time.monotonic()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def report_progress(stage: str, completed: float, total: float) -> None:
            nonlocal last_log_s
            stage = escape(replace_control_characters(stage))  # it may contain a file name
            bar.update(task, description=stage, completed=completed, total=max(completed, total) if total else None)
            if bar.disable and time.monotonic() - last_log_s > _LOG_INTERVAL_S:
                last_log_s = time.monotonic()
                console.print(f"{stage}: {min(completed / total, 1):.0%}" if total else stage)

        yield report_progress


def replace_control_characters(text: str) -> str:
    """Replace non-printable characters in `text`, such as line breaks and terminal escapes, with spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_message(message: object) -> None:
    """Print one line on standard error."""
    print("foveate:", replace_control_characters(str(message)), file=sys.stderr)


def print_fields(fields: dict[str, str]) -> None:
    name_width = max(map(len, fields))
    for name, text in fields.items():
        print(f"{name:{name_width}}  {replace_control_characters(text)}")
