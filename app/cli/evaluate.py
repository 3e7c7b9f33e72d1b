"""`foveate evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import FoveateError
from .options import Force, Model
from .progress import print_message, replace_control_characters, show_progress

if TYPE_CHECKING:
    from polars import DataFrame

_CELL_WIDTH = 15


def evaluate(
    directory: Annotated[Path, typer.Argument(metavar="STUDY", help="A study, or any directory of sessions.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A directory for tables and plots.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="uncalibrated, svr, sfo or a calibrator; may repeat.")
    ] = None,
    model: Model = None,
    force: Force = False,
) -> None:
    """Compare calibrators on sessions with face video: by number of points and of samples, and by task."""
    from ..evaluation.comparison import ALL_METHODS, DEFAULT_METHODS, compare_calibrators
    from ..evaluation.tables import build_participant_table, check_output_directory, summarize_errors, write_comparison
    from ..session.study import open_study

    methods = list(dict.fromkeys(name.lower() for name in method or DEFAULT_METHODS))
    if unknown_methods := [name for name in methods if name not in ALL_METHODS]:
        raise FoveateError(f"there is no method {unknown_methods[0]!r}; choose among {', '.join(ALL_METHODS)}")
    if output:
        check_output_directory(output, force)
    with show_progress() as report_progress:
        comparison = compare_calibrators(open_study(directory), model, methods, report_progress)
    for message in comparison.exclusions:
        print_message(f"excluded: {message}")
    if not comparison.scores:
        raise FoveateError(f"{directory}: contains no session that can be evaluated")
    if output:
        write_comparison(comparison, output)
    participant_count = len({score.participant for score in comparison.scores})
    print(
        f"Mean error in cm, with the number of participants. People: {participant_count}. "
        f"Sessions: {comparison.session_count}, of which simulated: {comparison.simulated_session_count}."
    )
    _print_summary(summarize_errors(build_participant_table(comparison.scores)), methods)


def _print_summary(summary: DataFrame, methods: list[str]) -> None:
    rows = {("", "Calibration"): {method: method for method in methods}}  # by sweep and label: a task can have any name
    for sweep, level, method, mean_cm, _, participant_count in summary.iter_rows():
        label = replace_control_characters(level) if sweep == "task" else f"{level} {sweep}"
        rows.setdefault((sweep, label), {})[method] = "-" if mean_cm is None else f"{mean_cm:.2f} ({participant_count})"
    label_width = max(len(label) for _, label in rows)
    for (_, label), cells in rows.items():
        print(f"{label:{label_width}}", *(f"{cells[method]:>{_CELL_WIDTH}}" for method in methods), sep="")


COMMANDS = (evaluate,)
