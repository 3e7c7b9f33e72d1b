"""A network's errors on people who were held out of its training."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..examples import EyeState
from .dataset import Examples
from .layers import BatchOutputs
from .network import FAiTracker

INFERENCE_BATCH_SIZE = 256
# The index into `Examples.traits`, and the range of its values.
TRAIT_GROUPS = {
    "light skin": (0, 0, 1 / 3),
    "middle skin": (0, 1 / 3, 2 / 3),
    "dark skin": (0, 2 / 3, math.inf),
    "creased lids": (1, 0, 0.35),
    "full lids": (1, 0.35, math.inf),
    "no glasses": (2, 0, 0.5),
    "glasses": (2, 0.5, math.inf),
}


@dataclass(frozen=True)
class Evaluation:
    examples: Examples
    eye_probabilities: Tensor
    gaze_examples: Examples  # the rows with an open eye and a gaze label, to which the errors belong
    errors_rad: Tensor
    centered_errors_rad: Tensor  # without each person's mean error

    @classmethod
    @torch.no_grad()
    def run(cls, network: FAiTracker, examples: Examples) -> Self:
        batches = zip(
            *(torch.split(inputs, INFERENCE_BATCH_SIZE) for inputs in (examples.crops, examples.cues)), strict=True
        )
        batch_outputs = [network.eval()(crops.float(), cues) for crops, cues in batches]
        outputs = BatchOutputs(*map(torch.cat, zip(*batch_outputs, strict=True)))
        has_gaze = examples.mask_open_eyes() & examples.mask_labeled_gaze()
        errors = (outputs.angles_rad - examples.angles_rad)[has_gaze]
        row_counts = torch.unique(examples.person_id[has_gaze], return_counts=True)[1].tolist()
        centered_errors = torch.cat(
            [person_errors - person_errors.mean(0) for person_errors in torch.split(errors, row_counts)]
        )
        return cls(examples, outputs.eye_logits.sigmoid(), examples[has_gaze], errors, centered_errors)

    def compute_error_deg(self) -> dict[str, float]:
        """The mean absolute error, with and without each person's bias."""
        values = torch.cat([self.errors_rad, self.centered_errors_rad], 1).abs().mean(0)
        return dict(zip(("yaw", "pitch", "yaw_centred", "pitch_centred"), map(_round_to_degrees, values), strict=True))

    def compute_error_by_group_deg(self) -> dict[str, float]:
        """The mean angular error without each person's bias, by trait and with an occluded eye."""
        traits = self.gaze_examples.traits
        masks = {
            name: (lower_bound <= traits[:, index]) & (traits[:, index] < upper_bound)
            for name, (index, lower_bound, upper_bound) in TRAIT_GROUPS.items()
        }
        masks["one eye occluded"] = (self.gaze_examples.eye_states == EyeState.OCCLUDED).any(1)
        errors = self.centered_errors_rad.norm(dim=1)
        return {name: _round_to_degrees(errors[mask].mean()) for name, mask in masks.items() if mask.any()}

    def compute_eye_recall(self, threshold: float) -> dict[str, float]:
        """The fraction of open, closed and occluded eyes that are classified correctly."""
        is_correct = (self.eye_probabilities >= threshold) == (self.examples.eye_states == EyeState.OPEN)
        states = (EyeState.OPEN, EyeState.CLOSED, EyeState.OCCLUDED)
        results_by_state = {state.name.lower(): is_correct[self.examples.eye_states == state] for state in states}
        return {
            name: round(values.float().mean().item(), 3) for name, values in results_by_state.items() if len(values)
        }


def _round_to_degrees(angle_rad: Tensor) -> float:
    return round(math.degrees(angle_rad.item()), 2)
