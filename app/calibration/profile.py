"""A person's calibration, and its file format. docs/formats.md describes the format."""

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from pydantic import BaseModel, ConfigDict, ValidationError

from ..core.errors import FoveateError, format_validation_error
from ..core.files import write_atomically
from ..core.migrations import PROFILE_FORMAT, Content
from .calibrator import Calibrator
from .calibrator_schema import decode_calibrator, encode_calibrator
from .validation import Quality

MAX_UNCOMPRESSED_BYTES = 100_000_000  # the largest profile has 10 MB
SCREEN_TOLERANCE = 0.02  # relative; two measurements of one screen differ by a few millimetres
_HEADER_KEY = "header"


class Setup(BaseModel):
    """The model and the devices for which a calibration is valid. The field names are stored keys."""

    model_config = ConfigDict(frozen=True)
    model: str
    screen_mm: tuple[float, float]
    camera: str  # empty if unknown, as for a video file
    monitor: str  # empty if unknown

    def describe_mismatch(self, current: Setup) -> str:
        """Why a profile made with this setup is invalid for `current`; empty if it is valid."""
        if self.model != current.model:
            return "the profile was made with another gaze model; calibrate again"
        sides_mm = zip(self.screen_mm, current.screen_mm, strict=True)
        if not all(math.isclose(stored_mm, actual_mm, rel_tol=SCREEN_TOLERANCE) for stored_mm, actual_mm in sides_mm):
            stored_size, actual_size = ("{:g}x{:g} mm".format(*setup.screen_mm) for setup in (self, current))
            return f"the profile was made for a screen of {stored_size}, not {actual_size}; calibrate again"
        for device, stored_name, actual_name in (
            ("camera", self.camera, current.camera),
            ("monitor", self.monitor, current.monitor),
        ):
            if stored_name and actual_name and stored_name != actual_name:
                return f'the profile was made with the {device} "{stored_name}", not "{actual_name}"; calibrate again'
        return ""


@dataclass(frozen=True, eq=False)
class Profile:
    calibrator: Calibrator
    setup: Setup
    frame_px: tuple[int, int]
    name: str = ""
    quality: Quality | None = None
    created: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @property
    def held_out_error_cm(self) -> float | None:
        """The calibration's cross-validated mean error; None if it is unknown."""
        return self.calibrator.held_out_error_cm


class ProfileHeader(BaseModel):
    """Schema of the `header` member. The field names are stored keys."""

    format_version: int
    name: str
    saved: datetime
    calibrator: str
    setup: Setup
    frame_px: tuple[int, int]
    quality: Quality | None
    held_out_error_cm: float | None = None


def serialize_profile(profile: Profile) -> bytes:
    header = ProfileHeader(
        format_version=PROFILE_FORMAT.version,
        name=profile.name,
        saved=profile.created,
        calibrator=profile.calibrator.name,
        setup=profile.setup,
        frame_px=profile.frame_px,
        quality=profile.quality,
        held_out_error_cm=profile.held_out_error_cm,
    )
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, header=header.model_dump_json(), **encode_calibrator(profile.calibrator))
    return buffer.getvalue()


def save_profile(profile: Profile, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(serialize_profile(profile))


def load_profile(path: Path) -> Profile:
    with _open_archive(path) as archive:
        header, arrays = _upgrade_content(dict(archive))
        calibrator = decode_calibrator(arrays, header.calibrator, header.held_out_error_cm)
    return Profile(calibrator, header.setup, header.frame_px, header.name, header.quality, header.saved)


def read_profile_header(path: Path) -> ProfileHeader:
    """Read the header without the weights."""
    with _open_archive(path) as archive:
        return _upgrade_content({_HEADER_KEY: archive[_HEADER_KEY]})[0]


def is_profile_file(path: Path) -> bool:
    try:
        read_profile_header(path)
    except FoveateError:
        return False
    return True


def _upgrade_content(members: Content) -> tuple[ProfileHeader, Content]:
    """Migrate an archive's members to the current version. Returns the header and the arrays."""
    stored_header = json.loads(str(members[_HEADER_KEY]))
    content = PROFILE_FORMAT.upgrade(members | {_HEADER_KEY: stored_header}, stored_header["format_version"])
    return ProfileHeader.model_validate(content.pop(_HEADER_KEY)), content


@contextmanager
def _open_archive(path: Path) -> Iterator[NpzFile]:
    """Open a profile, and convert every error in the block to a FoveateError that names `path`."""
    try:
        with path.open("rb") as file, NpzFile(file) as archive:
            assert archive.zip is not None
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNCOMPRESSED_BYTES:
                raise FoveateError(f"is larger than the limit of {MAX_UNCOMPRESSED_BYTES / 1e6:g} MB")
            yield archive
    except FoveateError as error:
        raise FoveateError(f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise FoveateError(f"{path}: cannot be read: {error.strerror}") from error
    except ValidationError as error:
        raise FoveateError(f"{path}: is a damaged profile: {format_validation_error(error)}") from error
    except Exception as error:  # zipfile, zlib, json and numpy raise many exception types for corrupt data
        raise FoveateError(f"{path}: is not a Foveate profile, or is damaged") from error
