"""The Lab Streaming Layer outlet for gaze, and the offset between LSL's clock and ours."""

import socket

import pylsl

from ..core.clock import SYSTEM_CLOCK, Clock
from ..tracking.sinks import FrameResult

STREAM_NAME = "Foveate"
MAX_OFFSET_JITTER_S = 0.005
_OFFSET_READING_COUNT = 20

# The sample's field, and its type and unit in XDF's conventions for gaze.
CHANNELS = (
    ("x", "ScreenX", "normalized"),
    ("y", "ScreenY", "normalized"),
    ("valid", "Confidence", "normalized"),
    ("on_screen", "OnScreen", "normalized"),
    ("raw_x", "RawScreenX", "normalized"),
    ("raw_y", "RawScreenY", "normalized"),
    ("head_x_mm", "PositionX", "millimeters"),
    ("head_y_mm", "PositionY", "millimeters"),
    ("head_z_mm", "PositionZ", "millimeters"),
)


class LslClockOffset:
    """LSL's time minus `clock`'s.

    It is constant, so that timestamps keep their order, until it jumps: on macOS only LSL's clock counts system sleep.
    """

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock = clock
        self._offset_s = self._measure_offset_s()

    def get_offset_s(self) -> float:
        if self._clock.is_realtime and abs(self._read_offset_s() - self._offset_s) > MAX_OFFSET_JITTER_S:
            measured_s = self._measure_offset_s()
            if abs(measured_s - self._offset_s) > MAX_OFFSET_JITTER_S:
                self._offset_s = measured_s
        return self._offset_s

    def _read_offset_s(self) -> float:
        return float(pylsl.local_clock()) - self._clock.now_s()

    def _measure_offset_s(self) -> float:
        """Preemption between the two reads only lowers a reading, so the maximum is the most accurate."""
        return max(self._read_offset_s() for _ in range(_OFFSET_READING_COUNT))


class LslOutput:
    """Sends each sample with its frame's capture time. Missing gaze is NaN."""

    def __init__(self, camera: str, clock: Clock = SYSTEM_CLOCK) -> None:
        source_id = f"{STREAM_NAME} {socket.gethostname()} {camera}".replace("'", "")
        info = pylsl.StreamInfo(STREAM_NAME, "Gaze", len(CHANNELS), pylsl.IRREGULAR_RATE, pylsl.cf_float32, source_id)
        channels = info.desc().append_child("channels")
        for label, channel_type, unit in CHANNELS:
            channel = channels.append_child("channel")
            for key, value in (("label", label), ("eye", "both"), ("type", channel_type), ("unit", unit)):
                channel.append_child_value(key, value)
        self._outlet = pylsl.StreamOutlet(info)
        self._offset = LslClockOffset(clock)

    def publish(self, result: FrameResult) -> None:
        if outlet := self._outlet:
            values = [float(getattr(result.sample, name)) for name, _, _ in CHANNELS]
            outlet.push_sample(values, result.sample.time_s + self._offset.get_offset_s())

    def list_clients(self) -> list[str]:
        """LSL reports only whether there is any consumer."""
        outlet = self._outlet
        return ["a consumer"] if outlet and outlet.have_consumers() else []

    def close(self) -> None:
        self._outlet = None  # pylsl destroys the outlet with its last reference
