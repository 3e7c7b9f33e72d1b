"""The training loop of all networks. It is seeded, and on a CPU a resumed run is bit-identical."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from .checkpoint import load_checkpoint, save_checkpoint

CHECKPOINT_INTERVAL_STEPS = 500
WARMUP_FRACTION = 0.02
DECAY_FRACTION = 0.7
WEIGHT_DECAY = 0.05
MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    seed: int

    def get_learning_rate(self, step: int) -> float:
        """A linear warm-up, a constant phase, then a linear decay to zero."""
        warmup = (step + 1) / (WARMUP_FRACTION * self.steps + 1)
        decay = (1 - step / self.steps) / DECAY_FRACTION
        return self.learning_rate * min(warmup, 1, decay)


def run_training_loop(
    network: nn.Module, compute_batch_loss: Callable[[], Tensor], schedule: Schedule, checkpoint: Path
) -> Iterator[int]:
    """Train in place, resuming from `checkpoint` if it exists. Yields the number of completed steps.

    `compute_batch_loss` must use PyTorch's random number generator.
    """
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(
        [
            {"params": [parameter for parameter in parameters if parameter.ndim > 1], "weight_decay": WEIGHT_DECAY},
            {"params": [parameter for parameter in parameters if parameter.ndim == 1], "weight_decay": 0},
        ],
        betas=(0.9, 0.98),
        fused=True,
    )
    first_step = load_checkpoint(checkpoint, network, optimizer) if checkpoint.exists() else 0
    for step in range(first_step, schedule.steps):
        torch.manual_seed(schedule.seed * 10**7 + step)
        for group in optimizer.param_groups:
            group["lr"] = schedule.get_learning_rate(step)
        network.train()
        optimizer.zero_grad()
        torch.autograd.backward(compute_batch_loss())
        torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, foreach=True)
        optimizer.step()
        if (step + 1) % CHECKPOINT_INTERVAL_STEPS == 0 or step + 1 == schedule.steps:
            save_checkpoint(checkpoint, network, optimizer, step + 1)
        yield step + 1


def enable_mixed_precision(device_type: str = "cpu") -> torch.autocast:
    """Use bfloat16 where the hardware supports it, which halves the time. Emulating it would be slower."""
    is_supported = device_type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device_type, torch.bfloat16, enabled=is_supported)
