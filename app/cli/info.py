"""`foveate info`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .event_options import LabelRateOption, SensorOption, TimeUnitOption, parse_sensor


def info(
    path: Annotated[Path, typer.Argument(metavar="EVENTS", help="An event-camera recording.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    label_rate: LabelRateOption = None,
) -> None:
    """Describe an event-camera recording, before any noise filtering."""
    from ..events.reading import open_recording, summarize_recording, try_read_labels

    recording = open_recording(path, parse_sensor(sensor), time_unit)
    summary = summarize_recording(recording)
    labels, label_messages = try_read_labels(recording, label_rate)
    notes = [*(f"{path.name} {note}" for note in recording.notes), *label_messages]
    if as_json:
        fields = {
            "format": recording.format,
            "sensor_px": recording.sensor_px,
            "events": summary.event_count,
            "brighter_events": summary.brighter_event_count,
            "first_us": summary.first_us,
            "last_us": summary.last_us,
            "duration_s": summary.duration_s,
            "labels": len(labels.time_s) if labels else 0,
            "labels_file": str(labels.path) if labels else None,
            "notes": notes,
        }
        print(json.dumps(fields))
        return
    rows = [
        ("Format", recording.format),
        ("Sensor", "{}x{}".format(*recording.sensor_px)),
        ("Events", f"{summary.event_count:,} ({summary.brighter_event_count / summary.event_count:.0%} brighter)"),
        ("Time", f"{summary.duration_s:.3f} s, from {summary.first_us} to {summary.last_us} us"),
        ("Labels", f"{len(labels.time_s):,} in {labels.path}" if labels else "none"),
        *(("Note", note) for note in notes),
    ]
    print(*(f"{name:<8}{value}" for name, value in rows), sep="\n")


COMMANDS = (info,)
