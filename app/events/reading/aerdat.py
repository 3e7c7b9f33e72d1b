"""The headerless `.aerdat` files of Angelopoulos et al., from a DAVIS346."""

from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from .source import EventSource, read_record_blocks

_RECORD_DTYPE = np.dtype([("p", "u1"), ("y", "<u2"), ("x", "<u2"), ("t", "<u4")])


def open_source(path: Path) -> EventSource:
    return EventSource(
        "aerdat", partial(read_record_blocks, path, 0, _RECORD_DTYPE, _unpack_records), default_sensor_px=(346, 260)
    )


def _unpack_records(records: Array) -> tuple[Array, Array, Array]:
    return records["x"], records["y"], records["p"]
