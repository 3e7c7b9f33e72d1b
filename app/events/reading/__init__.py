"""Readers of event-camera files and their labels."""

from .label_files import find_label_file
from .labels import PupilLabels, find_labels, read_labels, try_read_labels
from .opening import find_recordings, open_recording
from .recording import EventRecording
from .summary import EventSummary, summarize_recording
from .writing import write_labels, write_recording

__all__ = [
    "EventRecording",
    "EventSummary",
    "PupilLabels",
    "find_label_file",
    "find_labels",
    "find_recordings",
    "open_recording",
    "read_labels",
    "summarize_recording",
    "try_read_labels",
    "write_labels",
    "write_recording",
]
