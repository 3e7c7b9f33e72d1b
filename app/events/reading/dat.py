"""The events of a Prophesee DAT file, version 2."""

from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array
from .source import Blocks, read_record_blocks

SIGNATURES = (b"\x00\x08", b"\x0c\x08")  # after the header: the type of event (2D or CD), and its size in bytes
_RECORD_DTYPE = np.dtype([("t", "<u4"), ("address", "<u4")])


def read_blocks(path: Path, start_offset: int, checkpoint: Any) -> Blocks:
    return read_record_blocks(path, start_offset, _RECORD_DTYPE, _unpack_records, checkpoint)


def _unpack_records(records: Array) -> tuple[Array, Array, Array]:
    address = records["address"]
    return address & 0x3FFF, address >> 14 & 0x3FFF, address >> 28
