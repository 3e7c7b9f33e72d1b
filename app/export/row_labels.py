"""The columns that identify a table row's participant, session and trial, and that mark unmeasured values."""

from collections.abc import Collection, Sequence

import polars as pl

from ..analysis.session_analysis import SessionAnalysis
from ..core.arrays import Array

_RESPONSE_COLUMNS = ("response", "reaction_time_s", "correct", "click_x", "click_y")


class RowLabeler:
    """Gives the rows of all of `sessions` the same label columns.

    A user's column replaces a built-in one of the same name for which no session has a value.
    """

    def __init__(self, sessions: Sequence[SessionAnalysis]) -> None:
        records = [record for session in sessions for record in session.records]
        self._session_keys = list(dict.fromkeys(key for session in sessions for key in session.header.attributes))
        self._trial_keys = list(dict.fromkeys(key for record in records for key in record.attributes))
        has_values = {
            "group": any(session.header.group for session in sessions),
            "block": any(record.span.event.block for record in records),
            **dict.fromkeys(_RESPONSE_COLUMNS, any(record.response for record in records)),
        }
        self._replaced_names = [
            key for key in (*self._session_keys, *self._trial_keys) if not has_values.get(key, True)
        ]

    def label_by_time(self, table: pl.DataFrame, session: SessionAnalysis, time_s: Array) -> pl.DataFrame:
        """Append the labels of the trial that contains each row's time."""
        return self.label_by_index(table, session, session.find_trial_indices(time_s))

    def label_by_index(
        self, table: pl.DataFrame, session: SessionAnalysis, trial_indices: Array | Sequence[int]
    ) -> pl.DataFrame:
        """Append the labels of each row's trial; the index -1 means no trial. Existing columns are kept."""
        records = session.records
        header = session.header
        row_count = len(records) + 1
        labels = [
            pl.Series("participant", [session.participant] * row_count, pl.String),
            pl.Series("session", [session.number] * row_count, pl.Int64),
            pl.Series("trial", [*(record.number for record in records), None], pl.Int64),
            pl.Series("condition", [*(record.condition for record in records), None], pl.String),
            pl.Series("block", [*(record.span.event.block for record in records), None], pl.String),
            pl.Series("group", [header.group] * row_count, pl.String),
            *(pl.Series(name, [flag] * row_count) for name, flag in get_provenance_flags([session]).items()),
        ]
        if self._replaced_names:
            table = table.drop(set(self._replaced_names), strict=False)
        labels = [column for column in labels if column.name not in (*table.columns, *self._replaced_names)]
        used_names = {*table.columns, *(column.name for column in labels)}
        for key in self._session_keys:
            values = [header.attributes.get(key)] * row_count
            labels.append(pl.Series(reserve_column_name(key, "participant_", used_names), values, pl.String))
        for key in self._trial_keys:
            values = [*(record.attributes.get(key) for record in records), None]
            labels.append(pl.Series(reserve_column_name(key, "trial_", used_names), values, pl.String))
        indices = pl.Series(trial_indices, dtype=pl.Int64)
        return table.hstack([column.gather(indices) for column in labels])


def get_provenance_flags(sessions: Collection[SessionAnalysis]) -> dict[str, bool]:
    """The flags of a row that is derived from these sessions."""
    headers = [session.header for session in sessions]
    return {
        "simulated": any(header.simulated for header in headers),
        "calibrated": all(session.is_calibrated for session in sessions),
        "screen_mm_assumed": any(header.screen_assumed for header in headers),
        "screen_px_assumed": not all(header.is_screen_px_known for header in headers),
    }


def reserve_column_name(name: str, prefix: str, used_names: set[str]) -> str:
    """Add a user's column name to `used_names`, prepending `prefix` until it is unique."""
    if name.startswith("^") or name in ("", "*"):  # Polars would read these as column selectors
        name = prefix + name
    while name in used_names:
        name = prefix + name
    used_names.add(name)
    return name
