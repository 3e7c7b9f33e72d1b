"""The state of the area editor. Every change is saved immediately, and can be undone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from ..analysis.area_catalog import WHOLE_SESSION, AreaCatalog, AreaChange
from ..core.errors import FoveateError
from ..session.areas import ALL_STIMULI, MAX_NAME_LENGTH, AreaOfInterest, AreaShape, Point
from .signals import Signal

DEFAULT_NAME = "Area"


class AreaEditor:
    """Edits the areas of one stimulus at a time. A method that raises FoveateError has changed no file."""

    def __init__(self, catalog: AreaCatalog, stimulus: str) -> None:
        self.changed = Signal[()]()
        self.catalog = catalog
        self.stimulus = stimulus
        self.shape = AreaShape.RECTANGLE  # of the next new area
        self.selected_name: str | None = None
        self.clipboard: list[AreaOfInterest] = []
        self._undo_stack: list[tuple[str, list[AreaChange]]] = []
        self._redo_stack: list[tuple[str, list[AreaChange]]] = []

    @property
    def areas(self) -> list[AreaOfInterest]:
        return self.catalog.get_areas(self.stimulus)

    @property
    def selected_area(self) -> AreaOfInterest | None:
        return next((area for area in self.areas if area.name == self.selected_name), None)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def select_stimulus(self, stimulus: str) -> None:
        self.stimulus = stimulus
        self.select_area(None)

    def select_area(self, name: str | None) -> None:
        self.selected_name = name
        self.changed.emit()

    def select_shape(self, shape: AreaShape) -> None:
        self.shape = shape
        self.select_area(None)

    def add_area(self, points: Sequence[Point]) -> None:
        self.catalog = self.catalog.reload()
        name = _make_numbered_name(DEFAULT_NAME, {area.name for area in self.areas}, 1)
        self._commit_edit([], [AreaOfInterest(self.stimulus, name, self.shape, tuple(points))])
        self.select_area(name)

    def reshape_area(self, area: AreaOfInterest, points: Sequence[Point]) -> None:
        self.catalog = self.catalog.reload()
        self._commit_edit([area], [replace(area, points=tuple(points))])

    def rename_area(self, area: AreaOfInterest, name: str) -> None:
        self.catalog = self.catalog.reload()
        name = name.strip()[:MAX_NAME_LENGTH]
        if not name or name == area.name:
            self.changed.emit()
            return
        if any(other.name == name for other in self.areas):
            raise FoveateError(f'this stimulus already has an area named "{name}"')
        self._commit_edit([area], [replace(area, name=name)])
        self.select_area(name)

    def remove_selected_area(self) -> None:
        self.catalog = self.catalog.reload()
        if area := self.selected_area:
            self._commit_edit([area], [])

    def copy_areas(self) -> None:
        """Copy the selected area, or all areas of the stimulus if none is selected."""
        self.clipboard = [self.selected_area] if self.selected_area else self.areas
        self.changed.emit()

    def paste_areas(self) -> None:
        self.catalog = self.catalog.reload()
        names = {area.name for area in self.areas}
        copies = []
        for area in self.clipboard:
            name = _make_numbered_name(area.name, names, 2) if area.name in names else area.name
            names.add(name)
            copies.append(replace(area, stimulus=self.stimulus, name=name))
        self._commit_edit([], copies)

    def copy_to_other_stimuli(self) -> None:
        """Copy the areas that `copy_areas` selects to each stimulus that has no area of the same name."""
        self.copy_areas()
        stimuli = [name for name in self.catalog.stimulus_names if name != WHOLE_SESSION]
        self.import_areas(replace(area, stimulus=stimulus) for stimulus in stimuli for area in self.clipboard)

    def apply_to_all_stimuli(self) -> None:
        """Convert the areas that `copy_areas` selects to areas of the stimulus `*`."""
        self.catalog = self.catalog.reload()
        self.copy_areas()
        self._commit_edit(self.clipboard, [replace(area, stimulus=ALL_STIMULI) for area in self.clipboard])

    def import_areas(self, areas: Iterable[AreaOfInterest]) -> None:
        """Add the areas whose names are new to their stimulus."""
        self.catalog = catalog = self.catalog.reload()
        keys = {area.key for area in catalog.areas}
        keys |= {(stimulus, area.name) for stimulus in catalog.stimulus_names for area in catalog.get_areas(stimulus)}
        self._commit_edit([], [area for area in areas if area.key not in keys])

    def undo(self) -> None:
        self._revert_edit(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._revert_edit(self._redo_stack, self._undo_stack)

    def _commit_edit(self, removed: Sequence[AreaOfInterest], added: Sequence[AreaOfInterest]) -> None:
        if changes := self.catalog.plan_changes(removed, added):
            self.catalog = self.catalog.save_changes(changes)
            self._undo_stack.append((self.stimulus, changes))
            self._redo_stack.clear()
        self.changed.emit()

    def _revert_edit(
        self, source: list[tuple[str, list[AreaChange]]], destination: list[tuple[str, list[AreaChange]]]
    ) -> None:
        """Revert the last edit of `source`, and select the stimulus on which it was made."""
        if source:
            stimulus, changes = source[-1]
            inverse_changes = [change.invert() for change in changes]
            self.catalog = self.catalog.save_changes(inverse_changes)
            source.pop()
            destination.append((stimulus, inverse_changes))
            self.select_stimulus(stimulus)


def _make_numbered_name(base_name: str, used_names: set[str], first_number: int) -> str:
    stem = re.sub(r" \d+$", "", base_name)[: MAX_NAME_LENGTH - 6]
    candidates = (f"{stem} {number}" for number in count(first_number))
    return next(name for name in candidates if name not in used_names)
