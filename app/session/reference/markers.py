"""Finds the clock offset from markers that both the session and the reference recorded."""

import numpy as np

from ...core.errors import FoveateError

MAX_MARKER_DISAGREEMENT_S = 0.1

type Marker = tuple[float, str]  # time and text


def find_marker_offset_s(
    session_markers: list[Marker], reference_markers: list[Marker], name: str | None
) -> float | None:
    """Session time minus reference time, from the marker `name`, or else from all that occur equally often in both.

    Returns None if there is no such marker.
    """
    times_by_text: dict[str, tuple[list[float], list[float]]] = {}
    for tracker_index, markers in enumerate((session_markers, reference_markers)):
        for time_s, text in sorted(markers):
            times_by_text.setdefault(_normalize_text(text), ([], []))[tracker_index].append(time_s)
    if name is not None:
        session_times_s, reference_times_s = times_by_text.get(_normalize_text(name), ([], []))
        if not session_times_s or len(session_times_s) != len(reference_times_s):
            raise FoveateError(
                f'the marker "{name}" occurs {len(session_times_s)} times in the session '
                f"and {len(reference_times_s)} times in the reference"
            )
        times_by_text = {name: (session_times_s, reference_times_s)}
    offsets_s = [np.subtract(*times_s) for times_s in times_by_text.values() if len(times_s[0]) == len(times_s[1])]
    if not offsets_s:
        return None
    all_offsets_s = np.concatenate(offsets_s)
    median_s = float(np.median(all_offsets_s))
    if np.median(np.abs(all_offsets_s - median_s)) > MAX_MARKER_DISAGREEMENT_S:
        raise FoveateError(
            "the shared markers give different clock offsets; name one with `foveate reference --marker`"
        )
    return median_s


def _normalize_text(text: str) -> str:
    """The session's marker "key A" is the reference's keyboard event "a"."""
    return text.strip().casefold().removeprefix("key ")
