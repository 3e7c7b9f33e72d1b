"""Aggregates a comparison's scores, and writes its tables and plots."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..core.table_writing import encode_table
from ..session.outputs import match_prefix, refuse_overwriting
from .comparison import CalibratorComparison, Score
from .plot import SVG_PREFIX, render_plot
from .splits import Sweep

_CELL_KEYS = ("sweep", "level", "method")
_AXIS_TITLES = {
    Sweep.POINTS: "Calibration points",
    Sweep.SAMPLES: "Calibration samples",
    Sweep.TASK: "Calibration task",
}
_FILE_PREFIXES = {
    "participants.csv": "participant,sweep,level,method,",
    "summary.csv": "sweep,level,method,",
    **{f"by_{name}.svg": SVG_PREFIX for name in (*Sweep, "participant")},
}


def build_participant_table(scores: Sequence[Score]) -> pl.DataFrame:
    """One row per participant, condition and method. A participant's sessions have equal weights."""
    rows = [(score.participant, str(score.condition.sweep), score.condition.level, *score[2:]) for score in scores]
    table = pl.DataFrame(rows, ["participant", *_CELL_KEYS, "error_cm", "test_frames"], orient="row")
    return table.group_by("participant", *_CELL_KEYS, maintain_order=True).agg(
        pl.col("error_cm").fill_nan(None).mean(),
        pl.col("test_frames").filter(pl.col("error_cm").is_not_nan()).sum(),
    )


def summarize_errors(participant_table: pl.DataFrame, keys: Sequence[str] = _CELL_KEYS) -> pl.DataFrame:
    """The mean and the standard deviation over the participants who have a value, and their number."""
    errors = pl.col("error_cm")
    return participant_table.group_by(keys, maintain_order=True).agg(
        mean_cm=errors.mean(), sd_cm=errors.std(), participants=errors.count()
    )


def check_output_directory(directory: Path, force: bool) -> None:
    existing_ancestor = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    if not existing_ancestor.is_dir():
        raise FoveateError(f"{existing_ancestor}: is not a directory; --output is a directory for tables and plots")
    paths = [directory / name for name in _FILE_PREFIXES]
    refuse_overwriting([], paths, lambda path: match_prefix(_FILE_PREFIXES[path.name])(path), force)


def write_comparison(comparison: CalibratorComparison, directory: Path) -> None:
    participant_table = build_participant_table(comparison.scores)
    summary = summarize_errors(participant_table)
    note = f"{comparison.simulated_session_count} of {comparison.session_count} sessions simulated"
    note = f"; {note}" if comparison.simulated_session_count else ""
    contents = {"participants.csv": encode_table(participant_table), "summary.csv": encode_table(summary)}
    for sweep, title in _AXIS_TITLES.items():
        caption = f"Mean and standard deviation over participants{note}"
        contents[f"by_{sweep}.svg"] = render_plot(summary.filter(sweep=str(sweep)), "level", title, caption).encode()
    nine_point_summary = summarize_errors(
        participant_table.filter(sweep=str(Sweep.POINTS), level="9"), ("participant", "method")
    )
    contents["by_participant.svg"] = render_plot(
        nine_point_summary, "participant", "Participant", f"9 points{note}"
    ).encode()
    with OutputTransaction() as transaction, wrap_write_errors(directory):
        for name, content in contents.items():
            transaction.stage(directory / name).write_bytes(content)
