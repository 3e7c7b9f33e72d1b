"""The directory of named profiles."""

import hashlib
import os
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ..core.errors import FoveateError
from ..core.files import sanitize_file_name, wrap_write_errors
from .profile import Profile, ProfileHeader, load_profile, read_profile_header, save_profile

MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class ProfileEntry:
    name: str  # the profile's name; the file name if the file is damaged or was not written by `ProfileStore.save`
    path: Path
    header: ProfileHeader | None  # None if the file is damaged


class ProfileStore:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_path(self, name: str) -> Path:
        """The file for `name`: its ASCII letters and digits, and a hash that makes the path unique."""
        prefix = sanitize_file_name(name.lower(), "profile")
        return self.directory / f"{prefix}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:8]}.npz"

    def list_profiles(self) -> list[ProfileEntry]:
        """Every profile, sorted by name. Damaged files are included, so that loading one reports the cause."""
        entries = map(self._read_entry, self.directory.glob("[!.]*.npz"))
        return sorted(entries, key=lambda entry: (entry.name.casefold(), entry.name))

    def find_path(self, name: str) -> Path | None:
        """The file of the profile called `name`, or else of the only one whose name differs in letter case."""
        entries = self.list_profiles()
        matches = [entry for entry in entries if entry.name == name] or [
            entry for entry in entries if entry.name.casefold() == name.casefold()
        ]
        return matches[0].path if len(matches) == 1 else None

    def find_unused_name(self) -> str:
        return next(name for number in count(1) if not self.get_path(name := f"Profile {number}").exists())

    def load(self, name: str) -> Profile:
        return load_profile(self._require_path(name))

    def save(self, profile: Profile) -> None:
        """Write `profile` under its name, replacing any profile of that name."""
        if not 0 < len(profile.name) <= MAX_NAME_LENGTH:
            raise FoveateError(f"a profile's name must have 1 to {MAX_NAME_LENGTH} characters, not {len(profile.name)}")
        save_profile(profile, self.get_path(profile.name))

    def rename(self, name: str, new_name: str) -> None:
        """Raises FoveateError if another profile is called `new_name`."""
        path = self._require_path(name)
        if path == self.get_path(new_name):
            return
        if self.get_path(new_name).exists():
            raise FoveateError(f"a profile named {new_name!r} already exists")
        self.save(replace(load_profile(path), name=new_name))
        with wrap_write_errors(path):
            path.unlink()

    def delete(self, name: str) -> None:
        path = self._require_path(name)
        with wrap_write_errors(path):
            path.unlink()

    def _require_path(self, name: str) -> Path:
        if path := self.find_path(name):
            return path
        raise FoveateError(f"no profile is named {name!r} in {self.directory}")

    def _read_entry(self, path: Path) -> ProfileEntry:
        try:
            header = read_profile_header(path)
        except FoveateError:
            return ProfileEntry(path.name, path, None)
        return ProfileEntry(header.name if path == self.get_path(header.name) else path.name, path, header)


def resolve_profile_path(name_or_path: str | os.PathLike[str], directory: Path) -> Path:
    """`name_or_path` if it is a file, or else the file of the profile with that name in `directory`, if any."""
    path = Path(name_or_path)
    return path if path.is_file() else ProfileStore(directory).find_path(os.fspath(name_or_path)) or path
