"""Converts FA-iTracker to the ONNX model that `gaze.network` runs."""

import onnx
import torch
from torch import Tensor, nn

from ..onnx_file import convert_to_onnx
from .layers import CUE_COUNT
from .network import FAiTracker

OUTPUT_NAMES = ("angles_rad", "spread_rad", "maps", "eye_probabilities", "eye_angles_rad", "eye_spread_rad")


class _SingleFrameNetwork(nn.Module):
    def __init__(self, network: FAiTracker) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor, cues: Tensor) -> list[Tensor]:
        outputs = self.network(crops[None].float(), cues[None])
        return [output[0] for output in outputs._replace(eye_logits=outputs.eye_logits.sigmoid())]


def export_network(network: FAiTracker) -> onnx.ModelProto:
    """`network` must be on the CPU."""
    side_px = network.crop_px
    example_inputs = {"crops": torch.zeros(3, side_px, side_px, dtype=torch.uint8), "cues": torch.zeros(CUE_COUNT)}
    return convert_to_onnx(_SingleFrameNetwork(network), example_inputs, OUTPUT_NAMES)
