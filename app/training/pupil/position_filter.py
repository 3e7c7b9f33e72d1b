"""FAPNet's inter-sample LSTM. It predicts the gain with which the output moves toward each window's position, so the
output is constant while the eye is stationary, and cannot drift."""

import torch
from torch import Tensor, nn

_HIDDEN_SIZE = 128
_CUE_COUNT = 7
_MAX_CELL_MAGNITUDE = 8.0  # training sequences last seconds; an unbounded cell state could diverge over hours
# The LSTM's hidden and cell states, the last output position, and a flag that it exists.
_STATE_SIZES = [_HIDDEN_SIZE, _HIDDEN_SIZE, 2, 1]
FILTER_STATE_SIZE = sum(_STATE_SIZES)


class PositionFilter(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.cue_embedding = nn.Sequential(nn.Linear(_CUE_COUNT, feature_count), nn.Tanh())
        self.feature_norm = nn.LayerNorm(feature_count)
        self.cell = nn.LSTMCell(feature_count, _HIDDEN_SIZE)
        self.head = nn.Linear(_HIDDEN_SIZE, 3)

    def forward(
        self, features: Tensor, positions: Tensor, log_spreads: Tensor, summaries: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Filter (batch, time, channels) inputs, and return the positions, their log spreads and the next state."""
        hidden, cell, position, has_position = torch.split(state, _STATE_SIZES, 1)
        inputs = (0.3 * self.feature_norm(features), positions, log_spreads, summaries[..., :2])
        outputs = []
        for window_features, measurement, log_spread, summary in zip(*(part.unbind(1) for part in inputs), strict=True):
            innovation = (measurement - position) * has_position
            log_distance = innovation.square().sum(1, keepdim=True).add(1e-5).log() / 2
            cues = torch.cat([(innovation / 0.05).tanh(), log_distance + 4, log_spread + 3.5, summary, has_position], 1)
            hidden, cell = self.cell(window_features + self.cue_embedding(cues), (hidden, cell))
            cell = cell.clamp(-_MAX_CELL_MAGNITUDE, _MAX_CELL_MAGNITUDE)
            gain_logit, output_log_spread = torch.split(3 * self.head(hidden), [2, 1], 1)
            # An uncertain window has a low gain, and the first window a gain of 1.
            gain = torch.maximum((gain_logit - 2 * (log_spread + 3.8)).sigmoid(), 1 - has_position)
            position = position + gain * (measurement - position)
            has_position = torch.ones_like(has_position)
            outputs.append(torch.cat([position, output_log_spread - 4], 1))
        filtered = torch.stack(outputs, 1)
        return filtered[..., :2], filtered[..., 2:], torch.cat([hidden, cell, position, has_position], 1)
