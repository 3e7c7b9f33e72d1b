"""Examples in memory, sampled in groups that each show one person."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Array
from ..examples import EyeState

GROUP_SIZE = 8
HELD_OUT_INTERVAL = 40  # one rendered person in this many is never trained on
_FIRST_RECORDING_ID = 10**9


@dataclass(frozen=True)
class Examples:
    """Sorted by person and session."""

    crops: Tensor
    cues: Tensor
    angles_rad: Tensor  # NaN where gaze is unknown
    eye_states: Tensor  # (n, 2) of `EyeState`
    person_id: Tensor  # each real recording has its own, since its camera position gives it its own bias
    session_id: Tensor
    traits: Tensor  # of renders: skin darkness, lid fullness, glasses
    is_held_out: Tensor
    is_real: Tensor

    @classmethod
    def concatenate(cls, parts: Sequence[Examples]) -> Examples:
        return cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.person_id)

    def __getitem__(self, rows: Tensor) -> Examples:
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def to(self, device: torch.device) -> Examples:
        return Examples(*(getattr(self, field.name).to(device) for field in fields(self)))

    def mask_labeled_gaze(self) -> Tensor:
        return self.angles_rad[:, 0].isfinite()

    def mask_open_eyes(self) -> Tensor:
        """The rows in which at least one eye is open."""
        return (self.eye_states == EyeState.OPEN).any(1)

    def mask_blinks(self) -> Tensor:
        return (self.eye_states == EyeState.CLOSED).all(1)


class GroupSampler:
    """Samples groups of `GROUP_SIZE` rows among those in `mask`. A group shows one session, or one person."""

    def __init__(self, examples: Examples, mask: Tensor) -> None:
        self._rows = mask.nonzero()[:, 0]
        self._session_ids = examples.session_id[self._rows]
        self._person_ids = examples.person_id[self._rows]

    def sample_rows(self, group_count: int) -> Tensor:
        """Half of the groups span a person's sessions, which trains invariance to illumination and posture."""
        person_count = group_count // 2
        return torch.cat(
            [
                self._sample_groups(self._session_ids, group_count - person_count),
                self._sample_groups(self._person_ids, person_count),
            ]
        )

    def _sample_groups(self, ids: Tensor, group_count: int) -> Tensor:
        """Stratified sampling within the rows of each randomly chosen value of the sorted `ids`."""
        sampled_ids = ids[torch.randint(len(ids), (group_count, 1), device=ids.device)]
        start_indices = torch.searchsorted(ids, sampled_ids)
        row_counts = torch.searchsorted(ids, sampled_ids, right=True) - start_indices
        strata = torch.arange(GROUP_SIZE, device=ids.device) + torch.rand(group_count, GROUP_SIZE, device=ids.device)
        return self._rows[start_indices + (strata / GROUP_SIZE * row_counts).long() % row_counts].flatten()


def load_examples(shards: Sequence[Path], recordings: Sequence[tuple[Path, bool]] = ()) -> Examples:
    """Load shards of renders, and real recordings, each with whether it is held out."""
    parts: list[dict[str, Array]] = []
    for shard in shards:
        part = dict(np.load(shard))
        held_out_mask = part["person_id"] % HELD_OUT_INTERVAL == 0
        parts.append(part | {"is_held_out": held_out_mask, "is_real": np.zeros_like(held_out_mask)})
    for recording_id, (path, is_held_out) in enumerate(recordings, _FIRST_RECORDING_ID):
        part = dict(np.load(path))
        row_count = len(part["cues"])
        constants = {"person_id": recording_id, "session_id": recording_id, "is_held_out": is_held_out, "is_real": True}
        part |= {name: np.full(row_count, value) for name, value in constants.items()}
        parts.append(part | {"traits": np.full((row_count, 3), np.nan, np.float32)})
    columns = (np.concatenate([part.pop(field.name) for part in parts]) for field in fields(Examples))
    return Examples(*map(torch.from_numpy, columns))
