"""Tracks a recording in the background, as fast as possible, so that a replay can seek in the results."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import describe_error
from ..core.worker import Channel, start_worker
from ..events.events import Events
from ..events.file_options import TimeUnit
from ..events.gaps import read_continuous_chunks
from ..events.reading import EventRecording, PupilLabels, open_recording, try_read_labels
from ..events.sample import PupilSample
from ..events.windows import STEP_US

_WORKER_MODULE = "foveate.events.tracking_worker"


@dataclass(frozen=True)
class ReplayOptions:
    sensor_px: tuple[int, int] | None = None  # overrides the file's
    time_unit: TimeUnit | None = None  # for a text file that declares none
    is_causal: bool = False


class BackgroundPupilTracking:
    """Starts on construction. A thread fills the attributes, and any thread may read them."""

    def __init__(self, path: Path, options: ReplayOptions, model_path: Path | None) -> None:
        self.path = path
        self.model_path = model_path
        self.recording: EventRecording | None = None
        self.labels: PupilLabels | None = None
        self.rows: Array = np.empty((0, len(PupilSample._fields)))  # the samples so far
        self.has_eye = False  # whether any row has a position
        self.errors: list[str] = []
        self.is_complete = False
        self._options = options
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._track_recording, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def get_rows_until(self, time_s: float) -> Array:
        return self.rows[: round(time_s * 1e6 / STEP_US) + 1]

    def cancel(self) -> None:
        self._cancelled.set()

    def join(self) -> None:
        self._thread.join()

    def _track_recording(self) -> None:
        try:
            recording = open_recording(self.path, self._options.sensor_px, self._options.time_unit)
            self.labels, self.errors = try_read_labels(recording)
            self.recording = recording
            job = {
                "sensor_px": recording.sensor_px,
                "first_us": recording.first_us,
                "is_causal": self._options.is_causal,
            }
            with start_worker(_WORKER_MODULE, "tracking the pupil", self._cancelled) as channel:
                channel.send(**job, **{"model_path": str(self.model_path)} if self.model_path else {})
                self._exchange_messages(channel, read_continuous_chunks(recording))
        except Exception as error:
            self.errors.append(describe_error(error))

    def _exchange_messages(self, channel: Channel, chunks: Iterator[Events]) -> None:
        """The file is read in this process, because the checkpoints that reading stores speed up the replay's seeks."""
        buffer = self.rows
        while "is_complete" not in (message := channel.receive()):
            if "needs_events" in message:
                channel.send(**vars(events) if (events := next(chunks, None)) else {})
                continue
            start_row = len(self.rows)
            end_row = start_row + len(message["rows"])
            if end_row > len(buffer):
                buffer = np.resize(buffer, (2 * end_row, buffer.shape[1]))
            buffer[start_row:end_row] = message["rows"]
            self.has_eye |= bool(np.isfinite(PupilSample(*message["rows"].T).x).any())
            self.rows = buffer[:end_row]
        self.is_complete = True
