"""Decodes a local video file with PyAV, continues past damage, and gives each frame its time and frame number."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from ..core.errors import FoveateError

MAX_FRAME_PIXELS = 8192 * 4352
MAX_PIXEL_ASPECT_RATIO = 4.0
DEFAULT_FRAME_RATE_HZ = 30.0
MAX_FRAME_RATE_HZ = 999.0  # containers without a frame rate state their clock's rate, typically 1000 Hz

# Self-contained formats only: a playlist or manifest (hls, dash, concat, sdp) would open other files or addresses.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,nut,mxf,dv,ivf,yuv4mpegpipe,h264,hevc,m4v,mjpeg,gif"
_OPEN_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": f"{_DEMUXERS},jpeg_pipe",
    "max_pixels": str(MAX_FRAME_PIXELS),
    "fflags": "+sortdts",  # reads AVI by its index; a sequential read would renumber the frames after damage
}
_MAX_CONSECUTIVE_READ_ERRORS = 100
_MAX_MATROSKA_HEADER_BYTES = 128  # between two packets; more means that the demuxer skipped data to resynchronize
_MAX_REORDERED_FRAMES = 5
_MAX_TIMESTAMP_JITTER_S = 0.5  # a larger step backward is a restart of the file's clock
_MIN_FRAME_INTERVAL_S = 0.001
_MIN_TRUNCATION_S = 0.25


class DecodedFrame(NamedTuple):
    image: av.VideoFrame
    time_s: float  # from the first frame
    frame_index: int


@dataclass(frozen=True)
class DamagedInterval:
    """A time range of a video with lost or corrupt frames."""

    start_s: float
    end_s: float
    lost_frame_count: int
    is_truncation: bool = False  # the file ends at `start_s`, but states a duration of `end_s`


class VideoDecoder:
    """One pass over a file's main video stream. Close it after use. Raises FoveateError."""

    def __init__(self, path: Path) -> None:
        self._container = _open_container(path)
        stream = self._container.streams.best("video")
        try:
            if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                raise FoveateError(f"{path}: is not a video: it has no video stream in a supported codec")
            self.pixel_aspect_ratio = float(stream.sample_aspect_ratio or 1)
            if not 1 / MAX_PIXEL_ASPECT_RATIO <= self.pixel_aspect_ratio <= MAX_PIXEL_ASPECT_RATIO:
                raise FoveateError(
                    f"{path}: pixel aspect ratio {self.pixel_aspect_ratio:g} is outside the range "
                    f"{1 / MAX_PIXEL_ASPECT_RATIO:g} to {MAX_PIXEL_ASPECT_RATIO:g}"
                )
            if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
                raise FoveateError(f"{path}: frames exceed the limit of {MAX_FRAME_PIXELS / 1e6:.0f} megapixels")
        except FoveateError:
            self.close()
            raise
        self._stream = stream
        stream.cctx.options["max_pixels"] = str(MAX_FRAME_PIXELS)
        frame_rate_hz = float(stream.guessed_rate or stream.average_rate or 0)
        self.frame_interval_s = 1 / (frame_rate_hz if 0 < frame_rate_hz <= MAX_FRAME_RATE_HZ else DEFAULT_FRAME_RATE_HZ)
        self.duration_s = self._get_declared_duration_s()
        self.declared_frame_count = stream.frames or round(self.duration_s / self.frame_interval_s)
        self.damage: list[DamagedInterval] = []
        self._error_end_s = -math.inf  # up to this timestamp, a gap between frames is attributed to a read error
        self._demuxed_end_s = 0.0
        self._video_packet_count = 0

    def close(self) -> None:
        self._container.close()

    def decode_frames(self, start_s: float = 0.0) -> Iterator[DecodedFrame]:
        """Yield every decodable frame, with increasing times, from the last key frame at or before `start_s`.

        Frame numbers count lost frames too. Across damage and after a seek, they are derived from the frame rate.
        """
        origin_s = self._convert_to_seconds(self._stream.start_time or 0)
        if start_s:
            with suppress(av.FFmpegError):  # a raw bitstream cannot seek, and is decoded from its start
                self._container.seek(round((origin_s + start_s) / self._convert_to_seconds(1)), stream=self._stream)
        time_s = -self.frame_interval_s
        frame_index = -1
        for image in self._decode_images():
            previous_s = time_s
            time_s += self.frame_interval_s
            if (timestamp := image.best_effort_timestamp) is not None:
                timestamp_s = self._convert_to_seconds(timestamp)
                is_origin = frame_index < 0 and not start_s and self._error_end_s == -math.inf
                if is_origin or timestamp_s - origin_s < previous_s - _MAX_TIMESTAMP_JITTER_S:
                    origin_s = timestamp_s - time_s
                elif timestamp_s - origin_s <= previous_s and timestamp_s <= self._error_end_s:
                    time_s = previous_s
                    continue  # reordered by the damage, and already counted as lost
                time_s = max(timestamp_s - origin_s, previous_s + _MIN_FRAME_INTERVAL_S)
            skipped_count = max(0, round((time_s - previous_s) / self.frame_interval_s) - 1)
            if frame_index < 0 and start_s:
                frame_index += skipped_count
            elif skipped_count and previous_s + origin_s <= self._error_end_s:
                frame_index += skipped_count
                self._add_damage(previous_s + self.frame_interval_s, time_s, skipped_count)
            elif image.is_corrupt:
                self._add_damage(time_s, time_s + self.frame_interval_s, 0)
            frame_index += 1
            yield DecodedFrame(image, time_s, frame_index)
        self._check_end(time_s + self.frame_interval_s, origin_s)

    def _decode_images(self) -> Iterator[av.VideoFrame]:
        for packet in self._read_video_packets():
            try:
                yield from self._stream.decode(packet)
            except av.FFmpegError:
                self._record_error()
        with suppress(av.FFmpegError):
            yield from self._stream.decode(None)

    def _read_video_packets(self) -> Iterator[av.Packet[av.stream.Stream]]:
        # The Matroska demuxer skips damage without an error, so it is detected from the packets' byte offsets.
        checks_offsets = "matroska" in self._container.format.name
        expected_offset: int | None = None
        has_skipped_data = False
        for packet in self._read_packets():
            if packet.pts is not None:
                end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                self._demuxed_end_s = max(self._demuxed_end_s, end_s)
            if checks_offsets and packet.pos is not None:
                expected_offset = expected_offset or packet.pos
                has_skipped_data |= packet.pos - expected_offset > _MAX_MATROSKA_HEADER_BYTES
                packet_bytes = packet.size + sum(side_data.data_size for side_data in packet.iter_sidedata())
                expected_offset = max(expected_offset, packet.pos) + packet_bytes
            if packet.stream_index == self._stream.index:
                if has_skipped_data or packet.is_corrupt:
                    self._record_error()
                has_skipped_data = False
                self._video_packet_count += 1
                yield packet

    def _read_packets(self) -> Iterator[av.Packet[av.stream.Stream]]:
        error_count = 0
        while error_count < _MAX_CONSECUTIVE_READ_ERRORS:
            try:
                for packet in self._container.demux():
                    if packet.size:  # an empty packet would flush the decoder
                        error_count = 0
                        yield packet
                return
            except av.FFmpegError:
                error_count += 1
                self._record_error()

    def _record_error(self) -> None:
        self._error_end_s = self._demuxed_end_s + _MAX_REORDERED_FRAMES * self.frame_interval_s

    def _add_damage(self, start_s: float, end_s: float, lost_frame_count: int) -> None:
        if self.damage and start_s - self.damage[-1].end_s < _MAX_REORDERED_FRAMES * self.frame_interval_s:
            previous_interval = self.damage.pop()
            start_s = previous_interval.start_s
            lost_frame_count += previous_interval.lost_frame_count
        self.damage.append(DamagedInterval(start_s, end_s, lost_frame_count))

    def _check_end(self, decoded_end_s: float, origin_s: float) -> None:
        """Record the frames that are missing after the last decoded one."""
        lost_frame_count = round((self.duration_s - decoded_end_s) / self.frame_interval_s)
        has_all_packets = 0 < self._stream.frames <= self._video_packet_count
        missing_s = self.duration_s - max(self._demuxed_end_s, decoded_end_s)
        if not has_all_packets and missing_s > max(_MIN_TRUNCATION_S, 2 * self.frame_interval_s):
            self.damage.append(DamagedInterval(decoded_end_s, self.duration_s, lost_frame_count, is_truncation=True))
        elif lost_frame_count > 0 and decoded_end_s + origin_s <= self._error_end_s:
            self._add_damage(decoded_end_s, self.duration_s, lost_frame_count)

    def _get_declared_duration_s(self) -> float:
        """The duration in the file's header, or 0 if it has none."""
        if self._container.format.name == "avi":  # the demuxer scales a truncated file's duration by its size
            return self._convert_to_seconds(self._stream.frames)
        if self._container.duration_estimation_method == "bitrate":
            return 0.0
        return self._convert_to_seconds(self._stream.duration or 0) or (self._container.duration or 0) / av.time_base

    def _convert_to_seconds(self, timestamp: int) -> float:
        return timestamp * float(self._stream.time_base or 1)


def _open_container(path: Path) -> InputContainer:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises if the name is too long)
        raise FoveateError(f"{path}: no such file")
    try:
        return av.open(f"file:{path.absolute()}", "r", options=_OPEN_OPTIONS)
    except OSError as error:
        raise FoveateError(f"{path}: cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise FoveateError(f"{path}: is not a video in a supported format, or is damaged") from error
