"""The recurrent part of the network: a per-eye memory, followed by FAPNet's inter-sample LSTM.

The memory is an LSTM that reads each window's deviation from running averages of the position and the iris radius at
three time scales. It estimates the iris radius, lid closure and the presence of an eye, and corrects the window's
position, such as for an iris whose radius the encoder estimates incorrectly.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...events.sampling import SUMMARY_SIZE
from .encoder import TYPICAL_LOG_IRIS_RADIUS, Estimate
from .position_filter import FILTER_STATE_SIZE, PositionFilter

HIDDEN_SIZE = 128
_INPUT_SIZE = 76
_HEAD_SIZE = 60
_AVERAGE_DECAY_LOGITS = (0.0, 2.5, 6.0)  # initial time constants of about 1, 13 and 400 keyframes
_AVERAGE_COUNT = len(_AVERAGE_DECAY_LOGITS)
_AVERAGE_SIZE = 4  # weighted sums of x, y, the log iris radius, and 1
_WINDOW_CUE_COUNT = SUMMARY_SIZE + 5
_AVERAGE_CUE_COUNT = 6
_MAX_CELL_MAGNITUDE = 30.0  # training sequences last seconds; an unbounded cell state could diverge over hours
_MAX_INTERVAL = 30  # steps

# The LSTM's hidden and cell states, the running averages, and the position filter's state.
_STATE_SIZES = [HIDDEN_SIZE, HIDDEN_SIZE, _AVERAGE_COUNT * _AVERAGE_SIZE, FILTER_STATE_SIZE]
STATE_SIZE = sum(_STATE_SIZES)


def solve_linear_recurrence(decay: Tensor, increment: Tensor, initial: Tensor) -> Tensor:
    """Return y with y[t] = decay[t] * y[t - 1] + increment[t] along axis 1, by a parallel prefix scan."""
    shift = 1
    while shift < decay.shape[1]:
        earlier_increment = torch.cat([torch.zeros_like(increment[:, :shift]), increment[:, :-shift]], 1)
        earlier_decay = torch.cat([torch.ones_like(decay[:, :shift]), decay[:, :-shift]], 1)
        increment = increment + decay * earlier_increment
        decay = decay * earlier_decay
        shift *= 2
    return increment + decay * initial[:, None]


class SequenceModel(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.feature_norm = nn.LayerNorm(feature_count)
        self.average_gates = nn.Linear(feature_count + _WINDOW_CUE_COUNT, 2 * _AVERAGE_COUNT)
        self.embedding = nn.Linear(feature_count + _WINDOW_CUE_COUNT + _AVERAGE_COUNT * _AVERAGE_CUE_COUNT, _INPUT_SIZE)
        self.lstm = nn.LSTM(_INPUT_SIZE, HIDDEN_SIZE, batch_first=True)
        self.head_hidden = nn.Linear(HIDDEN_SIZE + _INPUT_SIZE, _HEAD_SIZE)
        self.head_output = nn.Linear(_HEAD_SIZE, 5)
        self.position_filter = PositionFilter(feature_count)
        with torch.no_grad():
            self.average_gates.weight.zero_()
            self.average_gates.bias.copy_(torch.tensor([*_AVERAGE_DECAY_LOGITS, *[0.0] * _AVERAGE_COUNT]))
            forget_gate_bias = self.lstm.get_parameter("bias_hh_l0")[HIDDEN_SIZE : 2 * HIDDEN_SIZE]
            forget_gate_bias.copy_(torch.linspace(0, 5, HIDDEN_SIZE))  # a range of memory lengths

    def forward(
        self, features: Tensor, window: Estimate, summary: Tensor, interval: Tensor, state: Tensor
    ) -> tuple[Estimate, Tensor]:
        """Filter (batch, time, channels) inputs, and return the estimates and the next state.

        `interval` is the number of steps since the previous keyframe. The initial `state` is zero.
        """
        hidden, cell, sums, filter_state = torch.split(state, _STATE_SIZES, 1)
        window_cues = [
            0.3 * F.dropout(self.feature_norm(features), 0.1, self.training),
            summary,
            interval.clamp(1, _MAX_INTERVAL).log(),
            window.log_spread + 3.5,
            4 * (window.log_iris_radius - TYPICAL_LOG_IRIS_RADIUS),
            (window.closed_logit / 4).tanh(),
            (window.eye_logit / 4).tanh(),
        ]
        cues = torch.cat(window_cues, 2)
        average_cues, mean_log_radius, sums = self._update_averages(
            cues, window, sums.reshape(-1, _AVERAGE_COUNT, _AVERAGE_SIZE)
        )
        embedded = F.silu(2 * self.embedding(torch.cat([cues, average_cues], 2)))
        memory, (hidden, cell) = self.lstm(embedded, (hidden[None].contiguous(), cell[None].contiguous()))
        outputs = self.head_output(F.silu(2 * self.head_hidden(torch.cat([memory, embedded], 2))))
        correction, radius, closed_logit, eye_logit = torch.split(outputs, [2, 1, 1, 1], 2)
        position, log_spread, filter_state = self.position_filter(
            features, window.position + 0.015 * correction, window.log_spread, summary, filter_state
        )
        estimate = Estimate(position, log_spread, mean_log_radius + 0.05 * radius, 2 * closed_logit, 2 * eye_logit)
        cell = cell.clamp(-_MAX_CELL_MAGNITUDE, _MAX_CELL_MAGNITUDE)
        return estimate, torch.cat([hidden[0], cell[0], sums.flatten(1), filter_state], 1)

    def _update_averages(self, cues: Tensor, window: Estimate, sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the window's deviations from the running averages, the slowest mean log radius, and the last sums."""
        decay_logit, log_weight = self.average_gates(cues)[..., None].chunk(2, 2)
        weight = (log_weight - 2 * (window.log_spread[..., None] + 4)).clamp(-7, 5).exp()
        values = torch.cat([window.position, window.log_iris_radius, torch.ones_like(window.log_spread)], 2)[:, :, None]
        sums = solve_linear_recurrence(decay_logit.sigmoid(), weight * values, sums)
        total_weight = sums[..., 3:]
        averages = sums[..., :3] / total_weight
        offset, radius_deviation = torch.split(values[..., :3] - averages, [2, 1], 3)
        average_cues = [
            (offset / 0.01).asinh() / 2,
            offset.square().sum(3, keepdim=True).add(1e-6).log() / 4 + 2.3,
            10 * radius_deviation,
            4 * (averages[..., 2:] - TYPICAL_LOG_IRIS_RADIUS),
            total_weight.log() / 4,
        ]
        return torch.cat(average_cues, 3).flatten(2), averages[:, :, -1, 2:], sums[:, -1]
