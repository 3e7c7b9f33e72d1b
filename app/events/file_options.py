"""Names that the command line and the panel need before they load any reader."""

from enum import StrEnum

EVENT_FILE_SUFFIXES = (".h5", ".hdf5", ".aerdat", ".aedat4", ".raw", ".dat", ".txt", ".csv", ".tsv")


class TimeUnit(StrEnum):
    """The unit of a text file's timestamps."""

    SECONDS = "s"
    MILLISECONDS = "ms"
    MICROSECONDS = "us"
    NANOSECONDS = "ns"

    @property
    def length_us(self) -> float:
        return {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}[self.value]
