"""iniVation's AEDAT 4: a FlatBuffers header, then compressed FlatBuffers packets from several streams.

The `aedat` package is not used, because it cannot seek and has no wheels for older macOS.
"""

import struct
from collections.abc import Iterator
from compression import zstd
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

import lz4.frame  # type: ignore[import-untyped]
import numpy as np
from flatbuffers import number_types, table

from ...core.arrays import Array
from ...core.format_errors import FileFormatError, TruncatedFileError
from ..events import Events
from .source import BLOCK_EVENT_COUNT, Blocks, EventSource, build_events

_SIGNATURE = b"#!AER-DAT4.0\r\n"
_MAX_PACKET_BYTES = 128 << 20
_UNCOMPRESSED = 0
_LZ4 = (1, 2)  # the normal and the high setting
_ZSTD = (3, 4)
_RECORD_DTYPE = np.dtype([("t", "<i8"), ("x", "<i2"), ("y", "<i2"), ("p", "u1"), ("padding", "V3")])
# Offsets of fields in the vtables of IOHeader and EventPacket.
_COMPRESSION_SLOT = 4
_DATA_TABLE_POSITION_SLOT = 6
_INFO_NODE_SLOT = 8
_ELEMENTS_SLOT = 4
_FLATBUFFERS_ERRORS = (struct.error, TypeError, ValueError)


@dataclass(frozen=True)
class _EventStream:
    path: Path
    start_offset: int
    end_offset: int  # -1 if the recorder did not close the file
    stream_id: int
    compression: int


def open_source(path: Path) -> EventSource:
    with path.open("rb") as file:
        if file.read(len(_SIGNATURE)) != _SIGNATURE:
            raise FileFormatError("is not version 4 of AEDAT; convert it with iniVation's DV software")
        header_bytes = _read_exactly(file, int.from_bytes(_read_exactly(file, 4), "little"))
        start_offset = file.tell()
    try:
        header = _get_root_table(header_bytes)
        compression = header.GetSlot(_COMPRESSION_SLOT, _UNCOMPRESSED, number_types.Int32Flags)
        end_offset = header.GetSlot(_DATA_TABLE_POSITION_SLOT, -1, number_types.Int64Flags)
        description = ElementTree.fromstring(header.String(header.Pos + header.Offset(_INFO_NODE_SLOT)))
        nodes = description.findall("node[@name='outInfo']/node/attr[@key='typeIdentifier'][.='EVTS']/..")
        if not nodes:
            raise FileFormatError("has no stream of events")
        stream = _EventStream(path, start_offset, end_offset, int(nodes[0].attrib["name"]), compression)
        width, height = (nodes[0].findtext(f"node/attr[@key='size{axis}']") for axis in "XY")
        sensor_px = (int(width), int(height)) if width and height else None
    except (*_FLATBUFFERS_ERRORS, LookupError, ElementTree.ParseError) as error:
        raise FileFormatError("has a corrupt AEDAT 4 header") from error
    if compression not in (_UNCOMPRESSED, *_LZ4, *_ZSTD):
        raise FileFormatError(f"uses the unknown compression {compression}")
    notes = (f"has {len(nodes)} streams of events; only the first was read",) if len(nodes) > 1 else ()
    return EventSource("AEDAT 4", partial(_read_blocks, stream), sensor_px, notes=notes)


def _read_blocks(stream: _EventStream, checkpoint: int | None) -> Blocks:
    """Packets are small, so they are concatenated to amortize the per-block overhead over many events."""
    packets: list[Array] = []
    event_count = 0
    try:
        for records, end_offset in _read_packets(stream, checkpoint or stream.start_offset):
            packets.append(records)
            event_count += len(records)
            if event_count >= BLOCK_EVENT_COUNT:
                yield _concatenate_packets(packets), end_offset
                packets = []
                event_count = 0
    except TruncatedFileError:
        yield _concatenate_packets(packets), None
        raise
    yield _concatenate_packets(packets), None


def _concatenate_packets(packets: list[Array]) -> Events:
    records = np.concatenate(packets) if packets else np.empty(0, _RECORD_DTYPE)
    return build_events(records["t"], records["x"], records["y"], records["p"])


def _read_packets(stream: _EventStream, offset: int) -> Iterator[tuple[Array, int]]:
    """Yield the records of each of the stream's packets, and the offset after it."""
    file_bytes = stream.path.stat().st_size
    with stream.path.open("rb") as file:
        file.seek(offset)
        while file.tell() < (stream.end_offset if stream.end_offset >= 0 else file_bytes):
            stream_id, size = struct.unpack("<iI", _read_exactly(file, 8))
            if stream_id == stream.stream_id:
                yield _decode_packet(_read_exactly(file, size), stream.compression), file.tell()
            elif file.seek(size, 1) > file_bytes:
                raise TruncatedFileError("is truncated")


def _read_exactly(file: BinaryIO, size: int) -> bytes:
    if size > _MAX_PACKET_BYTES:
        raise TruncatedFileError("has a corrupt packet")
    content = file.read(size)
    if len(content) < size:
        raise TruncatedFileError("is truncated")
    return content


def _decode_packet(packet: bytes, compression: int) -> Array:
    try:
        if compression in _LZ4:
            context = lz4.frame.create_decompression_context()
            packet = lz4.frame.decompress_chunk(context, packet, max_length=_MAX_PACKET_BYTES)[0]
        elif compression in _ZSTD:
            packet = zstd.ZstdDecompressor().decompress(packet, _MAX_PACKET_BYTES)
        if packet[8:12] != b"EVTS":
            raise ValueError("the file identifier is not EVTS")
        root = _get_root_table(packet[4:])  # after the size prefix
        if not (field_offset := root.Offset(_ELEMENTS_SLOT)):
            return np.empty(0, _RECORD_DTYPE)
        return np.frombuffer(root.Bytes, _RECORD_DTYPE, root.VectorLen(field_offset), root.Vector(field_offset))
    except (*_FLATBUFFERS_ERRORS, RuntimeError, zstd.ZstdError) as error:
        raise TruncatedFileError("has a corrupt packet") from error


def _get_root_table(buffer: bytes) -> table.Table:
    return table.Table(buffer, int.from_bytes(buffer[:4], "little"))
