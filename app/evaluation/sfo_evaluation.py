"""Evaluates SFO by cross-validation over participants, so that no participant is in their own training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from .sfo import MAX_SUPPORT_COUNT, UNIT_MM, Embeddings, embed_samples, predict_residuals
from .sfo_training import train_sfo
from .splits import Condition, Split

MAX_FOLD_COUNT = 5
MAX_TRAINING_ROWS = 300  # of each calibration set and test set


@dataclass(frozen=True)
class EmbeddedSplit:
    """SFO's inputs for one session: a small fraction of its `Split`, so that all sessions fit in memory."""

    participant: str
    screen: Screen
    support_sets: dict[Condition, Embeddings]
    test_set: Embeddings
    test_targets: Array
    training_sets: list[Embeddings]

    @classmethod
    def from_split(cls, participant: str, split: Split, screen: Screen) -> EmbeddedSplit:
        calibration_sets = {condition: samples for condition, samples in split.calibration_sets.items() if samples}
        support_sets = {
            condition: embed_samples(samples.subsample(MAX_SUPPORT_COUNT), screen)
            for condition, samples in calibration_sets.items()
        }
        largest_set = max([*calibration_sets.values()] or [split.test_set], key=len)
        training_sets = [
            embed_samples(samples.subsample(MAX_TRAINING_ROWS), screen) for samples in (largest_set, split.test_set)
        ]
        test_set = embed_samples(split.test_set, screen)
        return cls(participant, screen, support_sets, test_set, split.test_set.targets, training_sets)

    def predict_points(self, weights: dict[str, Array], condition: Condition) -> Array:
        features = self.test_set.features
        positions = features[:, :2] + predict_residuals(np, weights, features, self.support_sets[condition])
        return np.asarray(0.5 + positions * UNIT_MM / self.screen.size_mm)


def train_held_out_networks(splits: Sequence[EmbeddedSplit]) -> dict[str, dict[str, Array]]:
    """For each participant, weights that were trained without them. Empty if there is only one participant."""
    participants = list(dict.fromkeys(split.participant for split in splits))
    networks: dict[str, dict[str, Array]] = {}
    if len(participants) < 2:
        return networks
    fold_count = min(MAX_FOLD_COUNT, len(participants))
    for fold in range(fold_count):
        held_out_participants = participants[fold::fold_count]
        training_sets = [
            (session_index, embeddings)
            for session_index, split in enumerate(splits)
            if split.participant not in held_out_participants
            for embeddings in split.training_sets
        ]
        weights = train_sfo(
            np.vstack([embeddings.features for _, embeddings in training_sets]),
            np.vstack([embeddings.residuals for _, embeddings in training_sets]),
            np.concatenate([np.full(len(embeddings.features), index) for index, embeddings in training_sets]),
        )
        networks |= dict.fromkeys(held_out_participants, weights)
    return networks
