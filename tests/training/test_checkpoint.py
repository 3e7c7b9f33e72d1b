from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from foveate import FoveateError
from foveate.training.checkpoint import load_checkpoint, read_checkpoint, save_checkpoint
from foveate.training.onnx_file import convert_to_onnx, save_onnx
from foveate.training.preparation import check_model_output

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "checkpoint_v1.npz"


def test_version_1_restores_weights_optimizer_state_and_step():
    network = nn.Linear(3, 2)
    optimizer = torch.optim.AdamW(network.parameters())
    assert load_checkpoint(VERSION_1, network, optimizer) == 3
    with np.load(VERSION_1) as stored_arrays:
        assert np.array_equal(network.weight.detach(), stored_arrays["network/weight"])
        assert np.array_equal(optimizer.state[network.bias]["exp_avg_sq"], stored_arrays["optimiser/1/exp_avg_sq"])


def test_renaming_an_attribute_leaves_the_stored_keys_unchanged(tmp_path):
    original_network = nn.ModuleDict({"old": nn.Linear(3, 2)})
    renamed_network = nn.ModuleDict({"new": nn.Linear(3, 2)})
    renamed_network.STORED_LAYER_NAMES = {"new": "old"}
    save_checkpoint(tmp_path / "a.npz", original_network)
    load_checkpoint(tmp_path / "a.npz", renamed_network)
    save_checkpoint(tmp_path / "b.npz", renamed_network)
    assert torch.equal(renamed_network.new.weight, original_network.old.weight)
    assert set(np.load(tmp_path / "b.npz")) == {"format_version", "step", "network/old.weight", "network/old.bias"}


def test_invalid_checkpoints_are_reported_with_their_cause(tmp_path):
    np.savez(tmp_path / "newer.npz", format_version=99, step=0)
    np.savez(tmp_path / "other.npz", header="")
    (tmp_path / "truncated.npz").write_bytes(VERSION_1.read_bytes()[:500])
    causes = {"newer": "needs a newer Foveate", "other": "not a checkpoint", "truncated": "damaged", "missing": ""}
    for name, cause in causes.items():
        with pytest.raises(FoveateError, match=rf"{name}\.npz: .*{cause}"):
            read_checkpoint(tmp_path / f"{name}.npz")
    with pytest.raises(FoveateError, match="this configuration"):
        load_checkpoint(VERSION_1, nn.Linear(4, 2))


def test_a_command_overwrites_only_its_own_model_unless_forced(tmp_path):
    output, network = tmp_path / "model.onnx", nn.Linear(3, 2)
    save_onnx(convert_to_onnx(network, {"input": torch.zeros(3)}, ["output"]), output, "foveate train gaze")
    save_checkpoint(output.with_suffix(".npz"), network)
    check_model_output(output, "foveate train gaze", [], force=False)
    check_model_output(output, "foveate train pupil", [], force=True)
    with pytest.raises(FoveateError, match=r"model\.onnx: exists"):
        check_model_output(output, "foveate train pupil", [], force=False)
    with pytest.raises(FoveateError, match="would destroy"):
        check_model_output(output, "foveate train gaze", [output.with_suffix(".npz")], force=True)
