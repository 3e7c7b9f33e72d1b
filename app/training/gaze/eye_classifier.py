"""The last training stage: the eye classifier alone, on batches with more blinks."""

from collections.abc import Iterator

import torch
from torch import Tensor

from .augment import augment
from .dataset import Examples
from .losses import compute_classifier_loss
from .network import FAiTracker

BATCH_SIZE = 64
BLINKS_PER_BATCH = 12
LEARNING_RATE = 1e-3


def train_eye_classifier(network: FAiTracker, examples: Examples, steps: int, seed: int) -> Iterator[int]:
    """Train in place, with all other layers frozen. Yields the number of completed steps."""
    torch.manual_seed(seed)
    network.eval().requires_grad_(False)
    network.eye_classifier.requires_grad_(True)
    optimizer = torch.optim.AdamW(network.eye_classifier.parameters())
    all_rows = (~examples.is_held_out).nonzero()[:, 0]
    blink_rows = all_rows[examples.mask_blinks()[all_rows]]
    for step in range(steps):
        rows = _sample_rows(all_rows, BATCH_SIZE)
        if len(blink_rows):
            rows[:BLINKS_PER_BATCH] = _sample_rows(blink_rows, BLINKS_PER_BATCH)
        is_real = examples.is_real[rows]
        batch = Examples.concatenate(
            [augment(examples[rows[is_real == value]], value, person_rows=1) for value in set(is_real.tolist())]
        )
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimizer.zero_grad()
        torch.autograd.backward(compute_classifier_loss(network(batch.crops, batch.cues).eye_logits, batch.eye_states))
        optimizer.step()
        yield step + 1
    network.requires_grad_(True)


def _sample_rows(rows: Tensor, row_count: int) -> Tensor:
    return rows[torch.randint(len(rows), (row_count,), device=rows.device)]
