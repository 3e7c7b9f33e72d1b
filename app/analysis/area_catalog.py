"""The areas of interest of a study: their files, the stimuli that they apply to, and changes to them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..session.areas import ALL_STIMULI, AreaKey, AreaOfInterest, encode_areas, load_areas

WHOLE_SESSION = "Whole session"  # the stimulus name that denotes an entire session
_MEDIA_SUFFIXES = frozenset(
    ("avi", "bmp", "gif", "jpeg", "jpg", "m4v", "mkv", "mov", "mp4", "png", "svg", "tif", "tiff", "webm", "webp")
)


@dataclass(frozen=True)
class AreaChange:
    """A change to one file. Each added area takes the position of the removed area with the same index, if any."""

    path: Path
    removed: tuple[AreaOfInterest, ...]
    added: tuple[AreaOfInterest, ...]

    def invert(self) -> AreaChange:
        return AreaChange(self.path, self.added, self.removed)

    def apply(self, areas: Iterable[AreaOfInterest]) -> list[AreaOfInterest]:
        removed_keys = {area.key for area in self.removed}
        replacements = {old.key: new for old, new in zip(self.removed, self.added, strict=False)}
        retained_areas = [
            replacements.pop(area.key, area)
            for area in areas
            if area.key in replacements or area.key not in removed_keys
        ]
        updated_areas = [*retained_areas, *replacements.values(), *self.added[len(self.removed) :]]
        if len({area.key for area in updated_areas}) < len(updated_areas):
            raise FoveateError(f"{self.path}: the stimulus already has an area with that name")
        return updated_areas


@dataclass(frozen=True)
class AreaCatalog:
    """The areas of a main file and of the sessions' own files, all of which apply to every session.

    If several files have an area with the same stimulus and name, the main file's is used, then the session's own.
    """

    path: Path  # the main file, which need not exist yet
    files: Mapping[Path, Sequence[AreaOfInterest]]  # the main file first
    stimulus_names: tuple[str, ...]

    @classmethod
    def load(cls, path: Path, session_files: Iterable[Path], stimulus_names: Iterable[str]) -> Self:
        return cls(path, {file: _load_if_present(file) for file in (path, *session_files)}, tuple(stimulus_names))

    def reload(self) -> Self:
        return self.load(self.path, self.files, self.stimulus_names)

    @cached_property
    def areas(self) -> list[AreaOfInterest]:
        by_key: dict[AreaKey, AreaOfInterest] = {}
        for areas in self.files.values():
            for area in areas:
                by_key.setdefault(area.key, area)
        return list(by_key.values())

    def get_areas(self, stimulus: str, session_file: Path | None = None) -> list[AreaOfInterest]:
        """The areas that apply to a stimulus, in the session whose own areas file is `session_file`."""
        areas = self._areas_by_stimulus.get(stimulus, [])
        if session_file is None or not (overrides := self._overrides.get(session_file)):
            return areas
        return [overrides.get(area.key, area) for area in areas]

    def find_unmatched_areas(self) -> list[AreaOfInterest]:
        """The areas that apply to none of the stimuli."""
        return [area for area in self.areas if not self._match_stimuli(area.stimulus)]

    def plan_changes(self, removed: Sequence[AreaOfInterest], added: Sequence[AreaOfInterest]) -> list[AreaChange]:
        """Added areas are written to the main file. An area removed without replacement is deleted from every file."""
        removed_keys = {area.key for area in removed}
        deleted_keys = removed_keys - {area.key for area in added}
        changes = []
        for path, areas in self.files.items():
            is_main = path == self.path
            stored_areas = tuple(area for area in areas if area.key in (removed_keys if is_main else deleted_keys))
            if stored_areas or (is_main and added):
                changes.append(AreaChange(path, stored_areas, tuple(added) if is_main else ()))
        return changes

    def save_changes(self, changes: Iterable[AreaChange]) -> Self:
        """Apply the changes to the files' current content, so that another window's changes are kept."""
        files = dict(self.files)
        with OutputTransaction() as transaction:
            for change in changes:
                files[change.path] = change.apply(_load_if_present(change.path))
                with wrap_write_errors(change.path):
                    transaction.stage(change.path).write_bytes(encode_areas(files[change.path]))
        return replace(self, files=files)

    @cached_property
    def _overrides(self) -> dict[Path, dict[AreaKey, AreaOfInterest]]:
        main_keys = {area.key for area in self.files[self.path]}
        return {
            path: {area.key: area for area in areas if area.key not in main_keys} for path, areas in self.files.items()
        }

    @cached_property
    def _areas_by_stimulus(self) -> dict[str, list[AreaOfInterest]]:
        """Of several areas with one name, the one that names the stimulus most exactly is used."""
        by_stimulus: dict[str, dict[str, AreaOfInterest]] = defaultdict(dict)
        for area in self.areas:
            for stimulus in self._match_stimuli(area.stimulus):
                existing_area = by_stimulus[stimulus].setdefault(area.name, area)
                if area.stimulus == stimulus or existing_area.stimulus == ALL_STIMULI:
                    by_stimulus[stimulus][area.name] = area
        return {stimulus: list(areas.values()) for stimulus, areas in by_stimulus.items()}

    @cached_property
    def _stimuli_by_alias(self) -> dict[tuple[str, str | None], list[str]]:
        """The keys are a normalized stem and a suffix; None stands for any suffix."""
        aliases: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for name in self.stimulus_names:
            stem, suffix = _split_name(name)
            aliases[stem, suffix].append(name)
            aliases[stem, None].append(name)
        return dict(aliases)

    def _match_stimuli(self, pattern: str) -> list[str]:
        """Without an exact match, letter case, Unicode normalization and a missing file suffix are ignored."""
        if pattern == ALL_STIMULI:
            return [name for name in self.stimulus_names if name != WHOLE_SESSION]
        stem, suffix = _split_name(pattern)
        aliases = self._stimuli_by_alias
        names = aliases.get((stem, suffix)) or aliases.get((stem, "" if suffix else None), [])
        return [pattern] if pattern in names else names


def _split_name(name: str) -> tuple[str, str]:
    normalized_name = unicodedata.normalize("NFC", name).strip().casefold()
    stem, _, suffix = normalized_name.rpartition(".")
    return (stem, suffix) if stem and suffix in _MEDIA_SUFFIXES else (normalized_name, "")


def _load_if_present(path: Path) -> list[AreaOfInterest]:
    return load_areas(path) if path.exists() else []
