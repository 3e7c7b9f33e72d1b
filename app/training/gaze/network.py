"""The configurations of FA-iTracker that `--config` names."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..checkpoint import load_checkpoint, read_layer_names
from ..preparation import get_config
from .joint_network import PAPER_CONFIG, SINGLE_CONFIG, JointNetwork
from .per_eye_network import PerEyeNetwork

type FAiTracker = PerEyeNetwork | JointNetwork

CONFIGS: dict[str, Callable[[], FAiTracker]] = {
    "foveate": PerEyeNetwork,
    "single": partial(JointNetwork, SINGLE_CONFIG),
    "paper": partial(JointNetwork, PAPER_CONFIG),
}


def create_network(config: str, start_from: Path | None = None) -> FAiTracker:
    """Build the network named `config`, with random weights or those of `start_from`.

    `foveate` and `single` take the same inputs, so the checkpoint's layer names select between them.
    """
    build_network = get_config(CONFIGS, config)
    if start_from is None:
        return build_network()
    layer_names = read_layer_names(start_from)
    if config != "paper":
        build_network = CONFIGS["foveate" if "gaze_head" in layer_names else "single"]
    if "partner" in layer_names:
        warnings.warn(f"{start_from}: holds a pair of networks; training continues with the first", stacklevel=1)
    network = build_network()
    load_checkpoint(start_from, network)
    return network
