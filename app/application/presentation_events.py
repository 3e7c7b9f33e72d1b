"""The data of the presentation's event-camera pages."""

import threading
from pathlib import Path

from ..core.arrays import Array
from ..core.worker import start_worker
from ..events.reading import EventRecording, PupilLabels, open_recording, try_read_labels
from ..events.sample import PupilSample
from ..events.sample_recording import SAMPLE_RECORDING_PATH
from ..events.scoring import compute_label_errors_px
from ..events.windows import STEP_US
from .event_frames import BackgroundFrameBuilder, ReplayFrame

MAX_STEP_COUNT = 800
PLAYBACK_SPEED = 0.2


def _get_step_index(time_s: float) -> int:
    return round(time_s * 1e6 / STEP_US)


class WindowingResult:
    """The pupil samples of one kind of windowing."""

    def __init__(self, rows: Array, recording: EventRecording, labels: PupilLabels | None) -> None:
        self.rows = rows
        self.labels = labels
        self.columns = PupilSample(*rows.T)
        errors_px = compute_label_errors_px(rows[:, :3], labels, recording.sensor_px) if labels else None
        self.mean_error_px = float(errors_px.mean()) if errors_px is not None and len(errors_px) else None
        self._recording = recording
        self._frame_builder: BackgroundFrameBuilder | None = None

    def get_rows_until(self, time_s: float) -> Array:
        return self.rows[: _get_step_index(time_s) + 1]

    def get_frame(self, time_s: float) -> ReplayFrame | None:
        """Request the frame at `time_s`, and return the most recent one that is ready."""
        self._frame_builder = self._frame_builder or BackgroundFrameBuilder(self, self._recording)
        self._frame_builder.request_frame(time_s)
        return self._frame_builder.frame

    def close(self) -> None:
        if self._frame_builder:
            self._frame_builder.cancel()
            self._frame_builder.join()


class EventDemonstration:
    """The first `MAX_STEP_COUNT` steps of a recording."""

    def __init__(self, recording: EventRecording, arrays: dict[str, Array], is_simulated: bool) -> None:
        labels, _ = try_read_labels(recording)
        self.sensor_px = recording.sensor_px
        self.is_simulated = is_simulated
        self.adaptive = WindowingResult(arrays["adaptive_rows"], recording, labels)
        self.fixed = WindowingResult(arrays["fixed_rows"], recording, labels)
        self.duration_s = len(self.adaptive.rows) * STEP_US / 1e6
        self._arrays = arrays

    def get_playback_time_s(self, elapsed_s: float) -> float:
        """The time of the step to show after `elapsed_s` of looping slow motion."""
        return _get_step_index(PLAYBACK_SPEED * elapsed_s) % len(self.adaptive.rows) * STEP_US / 1e6

    def get_cloud(self, time_s: float) -> tuple[Array, Array]:
        """The adaptive window's points as in `Cloud.points`, and the first stage's groups of their indices."""
        index = _get_step_index(time_s)
        return self._arrays["clouds"][index, : self._arrays["point_counts"][index]], self._arrays["groups"][index]

    def close(self) -> None:
        self.adaptive.close()
        self.fixed.close()


def load_demonstration(path: Path, model_path: Path | None, cancelled: threading.Event) -> EventDemonstration | None:
    """Takes seconds. Returns None if `cancelled` is set meanwhile."""
    recording = open_recording(path)
    job = {"path": str(path), "step_count": MAX_STEP_COUNT} | ({"model_path": str(model_path)} if model_path else {})
    with start_worker(f"{__package__}.presentation_worker", "tracking the pupil", cancelled) as channel:
        channel.send(**job)
        return EventDemonstration(recording, channel.receive(), path == SAMPLE_RECORDING_PATH)
    return None
