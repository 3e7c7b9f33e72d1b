"""The named configurations of the pupil network."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class CloudConfig:
    """The network's input. It changes the cost, but not the shapes of the weights."""

    point_count: int
    stage_shapes: tuple[tuple[int, int], ...]  # group count and group size
    has_adaptive_windows: bool = True


@dataclass(frozen=True)
class Config:
    cloud: CloudConfig
    widths: tuple[int, int, int] = (32, 64, 128)  # the bidirectional LSTM has half the last width per direction
    has_inter_sample_lstm: bool = True


_SMALL_CLOUD = CloudConfig(512, ((128, 12), (48, 10), (24, 12)))
_PAPER_CLOUD = CloudConfig(1024, ((256, 24), (128, 24), (64, 24)))
_PEPNET_WIDTHS = (64, 128, 256)

CONFIGS = {
    "foveate": Config(_SMALL_CLOUD),
    "paper": Config(_PAPER_CLOUD),
    "fixed-windows": Config(replace(_SMALL_CLOUD, has_adaptive_windows=False)),
    "no-lstm": Config(_SMALL_CLOUD, has_inter_sample_lstm=False),
    "pepnet": Config(replace(_SMALL_CLOUD, has_adaptive_windows=False), _PEPNET_WIDTHS, has_inter_sample_lstm=False),
    "pepnet-paper": Config(
        replace(_PAPER_CLOUD, has_adaptive_windows=False), _PEPNET_WIDTHS, has_inter_sample_lstm=False
    ),
}
