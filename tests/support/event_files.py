"""Writers of every event format. They follow the formats' specifications and use none of the readers' code."""

import struct
from compression import zstd
from functools import cache

import flatbuffers
import h5py
import lz4.frame
import numpy as np

from foveate.events.events import Events
from foveate.events.reading import find_labels, open_recording, write_labels, write_recording
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH

SENSOR_PX = (346, 260)


def to_rows(events):
    return list(
        zip(*(column.tolist() for column in (events.time_us, events.x, events.y, 1 * events.brighter)), strict=True)
    )


def write_3et(path, events):
    with h5py.File(path, "w") as file:
        records = np.array(to_rows(events), [(name, "<u8") for name in "txyp"])
        file.create_dataset("events", data=records, chunks=(20,), compression="gzip")


def write_seet(path, events):
    with h5py.File(path, "w") as file:
        file.create_dataset("events", data=np.array(to_rows(events)).astype(np.uint32), chunks=(20, 4))


def write_aerdat(path, events):
    path.write_bytes(b"".join(struct.pack("<BHHI", p, y, x, t % 2**32) for t, x, y, p in to_rows(events)))


def write_dat(path, events):
    body = b"".join(struct.pack("<II", t % 2**32, x | y << 14 | p << 28) for t, x, y, p in to_rows(events))
    path.write_bytes(b"% Version 2\n% Width 346\n% Height 260\n\x0c\x08" + body)


def write_evt2(path, events):
    words, time_high = [], None
    for t, x, y, p in to_rows(events):
        if time_high != (time_high := t >> 6):
            words.append(0x8 << 28 | time_high % 2**28)
        words.append(p << 28 | t % 64 << 22 | x << 11 | y)
    path.write_bytes(b"% evt 2.0\n% geometry 346x260\n% end\n" + np.array(words, "<u4").tobytes())


def write_evt3(path, events):
    words = [(0x8000 | t >> 12 & 0xFFF, 0x6000 | t & 0xFFF, y, 0x2000 | p << 11 | x) for t, x, y, p in to_rows(events)]
    path.write_bytes(b"% format EVT3;height=260;width=346\n% end\n" + np.array(words, "<u2").tobytes())


def make_aedat4_writer(compression, compress):
    def encode_packet(stream, content):
        content = compress(content)
        return struct.pack("<ii", stream, len(content)) + content

    def encode_events(events):
        builder = flatbuffers.Builder()
        builder.StartVector(16, len(events), 8)
        for t, x, y, p in reversed(to_rows(events)):
            builder.Pad(3)
            builder.PrependBool(p)
            builder.PrependInt16(y)
            builder.PrependInt16(x)
            builder.PrependInt64(t)
        vector = builder.EndVector()
        builder.StartObject(1)
        builder.PrependUOffsetTRelativeSlot(0, vector, 0)
        builder.FinishSizePrefixed(builder.EndObject(), b"EVTS")
        return encode_packet(3, bytes(builder.Output()))

    def write_aedat4(path, events):
        builder = flatbuffers.Builder()
        description = builder.CreateString(
            '<dv><node name="outInfo"><node name="1"><attr key="typeIdentifier">IMUS</attr></node>'
            '<node name="3"><attr key="typeIdentifier">EVTS</attr><node name="info">'
            '<attr key="sizeX">346</attr><attr key="sizeY">260</attr></node></node></node></dv>'
        )
        builder.StartObject(3)
        builder.PrependInt32Slot(0, compression, 0)
        builder.PrependUOffsetTRelativeSlot(2, description, 0)
        builder.FinishSizePrefixed(builder.EndObject(), b"IOHE")
        packets = (
            encode_packet(1, b"motion") + encode_events(events[start : start + 30])
            for start in range(0, len(events), 30)
        )
        path.write_bytes(b"#!AER-DAT4.0\r\n" + builder.Output() + b"".join(packets))

    return write_aedat4


def make_text_writer(line_format):
    return lambda path, events: path.write_text("".join(line_format.format(*row) for row in to_rows(events)))


# By file name: the writer, and a time at which the format's clock overflows.
FORMATS = {
    "3et.h5": (write_3et, 2**32),
    "own.h5": (lambda path, events: write_recording(path, events, SENSOR_PX), 2**32),
    "seet.h5": (write_seet, 2**32),
    "eye.aerdat": (write_aerdat, 2**32),
    "cd.dat": (write_dat, 2**32),
    "evt2.raw": (write_evt2, 2**34),
    "evt3.raw": (write_evt3, 2**24),
    "plain.aedat4": (make_aedat4_writer(0, bytes), 2**50),
    "lz4.aedat4": (make_aedat4_writer(1, lz4.frame.compress), 2**50),
    "zstd.aedat4": (make_aedat4_writer(3, zstd.compress), 2**50),
    "txyp.txt": (make_text_writer("{0} {1} {2} {3}\n"), 2**50),
    "xypt.csv": (make_text_writer("{1},{2},{3},{0}\n"), 2**50),
}


def make_random_events(count=600, start_us=0, seed=0):
    rng = np.random.default_rng(seed)
    x, y = (rng.integers(0, side, count) for side in SENSOR_PX)
    steps_us = rng.integers(0, 2, count) * rng.integers(0, 200, count)
    return Events.from_arrays(start_us + np.cumsum(steps_us), x, y, rng.integers(0, 2, count))


@cache
def read_first_second():
    recording = open_recording(SAMPLE_RECORDING_PATH)
    events = next(recording.chunks()).slice_time(recording.first_us, recording.first_us + 10**6)
    return events, recording.sensor_px, find_labels(recording)


def write_short_recording(path):
    """Write the first second of the bundled simulated eye, with its labels."""
    events, sensor_px, labels = read_first_second()
    write_recording(path, events, sensor_px)
    write_labels(path.with_name(f"{path.stem}_label.txt"), labels.points_px[:100], labels.closed[:100])
    return path
