"""Parameters, and multiply-adds per keyframe, of each pupil network configuration.

python benchmarks/pupil_cost.py
"""

import torch
from torch import nn

from foveate.events.sampling import SUMMARY_SIZE
from foveate.training.pupil.config import CONFIGS
from foveate.training.pupil.encoder import Estimate
from foveate.training.pupil.network import PupilNetwork
from foveate.training.pupil.sequence_model import STATE_SIZE


def count_multiply_adds(network: PupilNetwork) -> int:
    """Count the matrix products of the linear and LSTM layers for one keyframe."""
    multiply_add_counts = []

    def record_layer_cost(layer: nn.Module, inputs: tuple[torch.Tensor, ...], _: object) -> None:
        weight_count = sum(parameter.numel() for parameter in layer.parameters() if parameter.ndim == 2)
        multiply_add_counts.append(inputs[0].shape[:-1].numel() * weight_count)

    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.LSTM):
            layer.register_forward_hook(record_layer_cost)
    cloud = network.config.cloud
    output = network.encoder(
        torch.zeros(1, cloud.point_count, 4), [torch.zeros(1, *shape) for shape in cloud.stage_shapes]
    )
    if network.sequence_model:
        window = Estimate.from_tensor(output.estimate.to_tensor()[None])
        summary, interval = torch.zeros(1, 1, SUMMARY_SIZE), torch.ones(1, 1, 1)
        network.sequence_model(output.features[None], window, summary, interval, torch.zeros(1, STATE_SIZE))
    return sum(multiply_add_counts)


def main() -> None:
    for name, config in CONFIGS.items():
        network = PupilNetwork(config).eval()
        parameter_count = sum(parameter.numel() for parameter in network.parameters())
        multiply_adds = count_multiply_adds(network)
        print(f"{name}: {parameter_count / 1e6:.3f} M parameters, {multiply_adds / 1e6:.1f} M multiply-adds")


if __name__ == "__main__":
    main()
