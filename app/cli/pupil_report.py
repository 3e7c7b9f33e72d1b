"""Formats the results of `foveate pupil` as messages, a summary table or JSON."""

import json
import math
from pathlib import Path
from typing import Any

from ..application.event_job import PupilJob, PupilResult
from ..application.event_outputs import SUMMARY_COLUMNS
from ..core.errors import FoveateError
from ..core.table_writing import DECIMAL_COUNT, write_csv
from ..events.movements import MovementKind

type Outcome = tuple[PupilJob, PupilResult | FoveateError]

# The printed table: each summary column's heading and format.
_PRINTED_COLUMNS = {
    "duration_s": ("Seconds", "{:.2f}"),
    "tracked_fraction": ("Tracked", "{:.0%}"),
    "saccades": ("Saccades", "{}"),
    "blinks": ("Blinks", "{}"),
    "mean_error_px": ("Error px", "{:.2f}"),
    "p3": ("p3", "{:.3f}"),
    "p5": ("p5", "{:.3f}"),
    "p10": ("p10", "{:.3f}"),
}


def list_messages(outcome: Outcome) -> list[str]:
    """The lines for standard error."""
    job, result = outcome
    if isinstance(result, FoveateError):
        return [str(result)]
    return result.notes if result.tracked_count else [*result.notes, f"{job.path}: no eye was detected"]


def print_scores(outcome: Outcome) -> None:
    _, result = outcome
    if isinstance(result, PupilResult) and result.scores and result.labels:
        print(f"{result.scores} on the 80x60 scale")
        print(f"over {result.scores.label_count} of the {len(result.labels.time_s)} labels in {result.labels.path}")


def write_summary(path: Path, outcomes: list[Outcome]) -> None:
    write_csv(path, SUMMARY_COLUMNS, (_summarize_outcome(outcome).values() for outcome in outcomes))


def print_summary(outcomes: list[Outcome]) -> None:
    rows = [["File", *(heading for heading, _ in _PRINTED_COLUMNS.values())]]
    for summary in map(_summarize_outcome, outcomes):
        cells = (
            "-" if summary[name] is None else pattern.format(summary[name])
            for name, (_, pattern) in _PRINTED_COLUMNS.items()
        )
        rows.append(["".join(c if c.isprintable() else " " for c in summary["file"]), *cells])
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *values in rows:
        print(name.ljust(name_width), *map(str.rjust, values, widths, strict=True), sep="  ")


def print_json(outcomes: list[Outcome]) -> None:
    json_objects = []
    for outcome in outcomes:
        _, result = outcome
        details: dict[str, list[Any]] = {"movements": [], "notes": []}
        if isinstance(result, PupilResult):
            movements = [_round_floats(movement._asdict()) for movement in result.movements]
            details = {"movements": movements, "notes": list_messages(outcome)}
        json_objects.append(_round_floats(_summarize_outcome(outcome)) | details)
    print(json.dumps(json_objects, allow_nan=False))


def _summarize_outcome(outcome: Outcome) -> dict[str, Any]:
    """The values of `SUMMARY_COLUMNS`, with None for those that do not apply."""
    job, result = outcome
    summary: dict[str, Any] = dict.fromkeys(SUMMARY_COLUMNS) | {"file": _replace_surrogates(job.path)}
    if isinstance(result, FoveateError):
        return summary | {"error": _replace_surrogates(result)}
    if scores := result.scores:
        summary.update(
            labels=scores.label_count, mean_error_px=scores.mean_px, p3=scores.p3, p5=scores.p5, p10=scores.p10
        )
    return summary | {
        "output": _replace_surrogates(job.output_path),
        "duration_s": result.duration_s,
        "tracked_fraction": result.tracked_count / max(result.sample_count, 1),
        "saccades": result.count_movements(MovementKind.SACCADE),
        "blinks": result.count_movements(MovementKind.BLINK),
    }


def _replace_surrogates(value: object) -> str:
    """A file name that is not UTF-8 contains surrogates, which cannot be written."""
    return str(value).encode(errors="replace").decode()


def _round_floats(fields: dict[str, Any]) -> dict[str, Any]:
    """Round as the tables do, and replace NaN by None."""
    floats = {name: value for name, value in fields.items() if isinstance(value, float)}
    return fields | {
        name: round(value, DECIMAL_COUNT) if math.isfinite(value) else None for name, value in floats.items()
    }
