"""FAPNet and PEPNet (Lin, Ren and Cheng, "FAPNet: An Effective Frequency Adaptive Point-based Eye Tracker", 2024)."""

from pathlib import Path

import torch
from torch import nn

from ...core.arrays import Array
from ...core.errors import FoveateError
from ..checkpoint import load_checkpoint, read_checkpoint, read_layer_names
from .config import Config
from .encoder import WindowEncoder
from .sequence_model import SequenceModel

# Checkpoints with a `follower` layer predate `SequenceModel`, and use these layer names.
FOLLOWER_ERA_NAMES = {
    "feature_embedding": "embed",
    "offset_embedding": "embed_offsets",
    "point_mlp": "before",
    "group_mlp": "after",
    "attention": "score",
    "group_embedding": "embed_groups",
    "window_embedding": "embed_window",
    "mlp": "mix",
    "correction": "step",
    "position_embedding": "embed_places",
    "inter_group_lstm": "across_groups",
    "vote_head": "vote",
    "spread_head": "spread",
    "cue_embedding": "embed_cues",
    "feature_norm": "normalise",
}
_FOLLOWER_ERA_MISSING = ("context_scale", "attribute_head")


class PupilNetwork(nn.Module):
    """The weights of one configuration. The two parts are trained sequentially, and combined at export."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.encoder = WindowEncoder(config.widths)
        self.sequence_model = SequenceModel(config.widths[-1]) if config.has_inter_sample_lstm else None


def load_initial_weights(path: Path, network: PupilNetwork) -> None:
    """Load a checkpoint. One that predates `SequenceModel` initializes only the layers that it has."""
    if "follower" not in read_layer_names(path):
        load_checkpoint(path, network)
        return
    arrays = read_checkpoint(path)
    try:
        _load_follower_era_layer(arrays, "encoder", network.encoder)
        if network.sequence_model:
            for key in ("network/follower.head.weight", "network/follower.head.bias"):
                arrays[key] = arrays[key][:-1]  # the last output was the closed-eye logit
            _load_follower_era_layer(arrays, "follower", network.sequence_model.position_filter)
    except (KeyError, TypeError, IndexError, RuntimeError) as error:
        raise FoveateError(f"{path}: does not hold weights for this configuration of the network") from error


def _load_follower_era_layer(arrays: dict[str, Array], layer_name: str, layer: nn.Module) -> None:
    weights = layer.state_dict()
    for name in (name for name in weights if not name.startswith(_FOLLOWER_ERA_MISSING)):
        stored_name = ".".join(FOLLOWER_ERA_NAMES.get(part, part) for part in name.split("."))
        weights[name] = torch.tensor(arrays[f"network/{layer_name}.{stored_name}"])
    layer.load_state_dict(weights)
