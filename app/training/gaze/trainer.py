"""Trains all of FA-iTracker: the gaze estimates, their spreads and the eye classifier."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from ..loop import Schedule, enable_mixed_precision, run_training_loop
from .augment import augment
from .dataset import GROUP_SIZE, Examples, GroupSampler
from .losses import compute_classifier_loss, compute_gaze_loss
from .network import FAiTracker

CLASSIFIER_LOSS_WEIGHT = 0.15


def train_gaze(
    network: FAiTracker, examples: Examples, schedule: Schedule, batch_size: int, checkpoint_path: Path
) -> Iterator[int]:
    """Train in place, on the device of `examples`. Real and rendered rows fill equal parts of a batch."""
    network.to(examples.crops.device).to(memory_format=torch.channels_last)
    is_trainable = ~examples.is_held_out & examples.mask_labeled_gaze()
    masks = {is_real: is_trainable & (examples.is_real == is_real) for is_real in (False, True)}
    samplers = {is_real: GroupSampler(examples, mask) for is_real, mask in masks.items() if mask.any()}
    group_count = max(1, batch_size // GROUP_SIZE // len(samplers))
    has_renders = False in samplers

    def compute_batch_loss() -> Tensor:
        network.train(has_renders)  # without renders, freeze the batch normalization statistics: too few participants
        batches = [
            augment(examples[sampler.sample_rows(group_count)], is_real) for is_real, sampler in samplers.items()
        ]
        batch = Examples.concatenate(batches)
        with enable_mixed_precision(batch.crops.device.type):
            outputs = network(batch.crops, batch.cues)
        loss = compute_gaze_loss(outputs, batch.angles_rad)
        if has_renders:  # real blinks have no gaze label, so the sampled real rows contain no closed eyes
            loss = loss + CLASSIFIER_LOSS_WEIGHT * compute_classifier_loss(outputs.eye_logits, batch.eye_states)
        return loss

    return run_training_loop(network, compute_batch_loss, schedule, checkpoint_path)
