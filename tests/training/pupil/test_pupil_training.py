from dataclasses import replace
from importlib.resources import files

import numpy as np
import onnx
import pytest
import torch

from foveate import FoveateError
from foveate.events.model import Column, Keyframe, ModelPass, PupilModel
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
from foveate.events.sampling import Cloud
from foveate.events.windows import Windowing
from foveate.training.checkpoint import load_checkpoint, read_checkpoint
from foveate.training.eyes.to_file import write_simulated_recording
from foveate.training.loop import Schedule
from foveate.training.mesh.convert import DETECTOR_FILE_NAMES, MESH_FILE_NAME
from foveate.training.pupil import recipe, sequence_training, shards
from foveate.training.pupil.augmentation import augment_windows, split_groups
from foveate.training.pupil.config import CONFIGS
from foveate.training.pupil.dataset import WindowSet
from foveate.training.pupil.encoder import Estimate
from foveate.training.pupil.encoder_training import train_encoder
from foveate.training.pupil.etrack import read_etrack
from foveate.training.pupil.network import FOLLOWER_ERA_NAMES, PupilNetwork, load_initial_weights
from foveate.training.pupil.sequence_model import STATE_SIZE, solve_linear_recurrence
from foveate.training.pupil.sequence_training import encode_sequences, train_sequence_model

WEIGHTS_PATH = files("foveate.models") / "fapnet.npz"
CONFIG = CONFIGS["foveate"]
SHORT_SPLIT = shards.Split(seed_stream=0, duration_s=0.3, eyes_per_shard=2)


@pytest.fixture(scope="module", autouse=True)
def use_one_thread():
    """On small tensors, additional threads only busy-wait."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="module")
def recordings():
    return [shards.simulate_eye_windows(1, CONFIG.cloud, np.random.default_rng(seed)) for seed in range(4)]


@pytest.fixture(scope="module")
def shipped_network():
    network = PupilNetwork(CONFIG).eval()
    load_checkpoint(WEIGHTS_PATH, network)
    return network


@pytest.fixture
def short_recordings(monkeypatch):
    monkeypatch.setattr(recipe, "ENCODER_SPLIT", SHORT_SPLIT)
    monkeypatch.setattr(recipe, "SEQUENCE_SPLIT", replace(SHORT_SPLIT, seed_stream=1))
    monkeypatch.setattr(sequence_training, "SEQUENCE_LENGTH", 32)


def compute_mean_error(estimates, targets):
    return float((estimates[..., :2] - targets[..., :2]).norm(dim=-1).mean())


def test_encoder_and_inter_sample_lstm_have_the_papers_parameter_count():
    network = PupilNetwork(CONFIG)
    parameters = [*network.encoder.parameters(), *network.sequence_model.position_filter.parameters()]
    assert sum(parameter.numel() for parameter in parameters) == pytest.approx(290_000, rel=0.05)


@pytest.mark.parametrize("length", [1, 2, 13])
def test_parallel_scan_equals_the_sequential_recurrence(length):
    decay, increment = torch.rand(2, 3, length, 2, generator=torch.Generator().manual_seed(0))
    result = solve_linear_recurrence(decay, increment, value := torch.ones(3, 2))
    for index in range(length):
        value = decay[:, index] * value + increment[:, index]
        assert torch.allclose(result[:, index], value)


@torch.no_grad()
def test_shipped_onnx_model_agrees_with_the_shipped_weights(recordings, shipped_network):
    windows = recordings[0]
    points = windows.points.float()
    groups = split_groups(windows.groups, CONFIG.cloud)
    encoded = shipped_network.encoder(points, groups)
    interval = windows.step_index.diff(prepend=windows.step_index[:1]).float()[None, :, None]
    window_estimate = Estimate.from_tensor(encoded.estimate.to_tensor()[None])
    expected, _ = shipped_network.sequence_model(
        encoded.features[None], window_estimate, windows.summary[None], interval, torch.zeros(1, STATE_SIZE)
    )
    keyframes = [
        Keyframe(
            int(index),
            Cloud(points[row].numpy(), 0, True, windows.summary[row].numpy()),
            [g[row].numpy() for g in groups],
        )
        for row, index in enumerate(windows.step_index)
    ]
    estimates = ModelPass(PupilModel()).process_keyframes(keyframes)
    assert estimates[:, [Column.X, Column.Y]] == pytest.approx(expected.position[0].numpy(), abs=0.05 / 640)
    assert estimates == pytest.approx(expected.to_tensor()[0].numpy(), abs=0.01)


def test_augmentation_reverses_time_and_polarity_and_moves_the_target_with_the_points(recordings):
    windows = WindowSet.concatenate(recordings)
    windows.targets[:, :2] = windows.points[:, 0, 1:3]
    torch.manual_seed(0)
    batch = augment_windows(windows, CONFIG.cloud, torch.arange(windows.window_count))
    assert 0 < batch.is_reversed.sum() < windows.window_count
    signs = torch.where(batch.is_reversed, -1, 1)[:, None, None]
    assert torch.equal(batch.points[..., ::3], signs * windows.points[..., ::3].float())
    assert torch.allclose(batch.targets.position, batch.points[:, 0, 1:3], atol=1e-6)


def test_reversed_sequence_has_the_inverted_trajectory(recordings, shipped_network):
    windows = next(windows for windows in recordings if not windows.summary[0, 2]).select_rows(slice(12))
    windows = windows._replace(summary=windows.summary + torch.arange(12)[:, None] * torch.tensor([1, 0, 0]))
    torch.manual_seed(0)
    views = (encode_sequences(shipped_network.encoder, CONFIG.cloud, windows, 32) for _ in range(30))
    view = next(view for view in views if not torch.equal(view.summary, windows.summary))
    assert torch.equal(view.summary, windows.summary.flip(0))
    assert view.interval[1:, 0].tolist() == windows.step_index.diff().flip(0).tolist()


def test_encoder_training_reduces_the_error(recordings, tmp_path):
    torch.manual_seed(0)
    encoder = PupilNetwork(CONFIG).encoder
    windows = WindowSet.concatenate(recordings)

    def measure_error():
        torch.manual_seed(1)
        sequences = encode_sequences(encoder, CONFIG.cloud, windows, 32)
        return compute_mean_error(sequences.estimates, sequences.targets)

    initial_error = measure_error()
    list(train_encoder(encoder, CONFIG.cloud, windows, None, 8, Schedule(120, 3e-3, 0), tmp_path / "checkpoint.npz"))
    assert measure_error() < 0.7 * initial_error


def test_sequence_training_learns_to_correct_a_biased_encoder(recordings, shipped_network, tmp_path, short_recordings):
    torch.manual_seed(0)
    sequences = encode_sequences(shipped_network.encoder, CONFIG.cloud, recordings[0], 32)
    sequences.estimates[:, :2] += 0.05
    model = PupilNetwork(CONFIG).sequence_model

    @torch.no_grad()
    def measure_error():
        inputs = sequences.features[None].float(), Estimate.from_tensor(sequences.estimates[None])
        state = torch.zeros(1, STATE_SIZE)
        estimate, _ = model.eval()(*inputs, sequences.summary[None], sequences.interval[None], state)
        return compute_mean_error(estimate.position, sequences.targets)

    initial_error = measure_error()
    list(train_sequence_model(model, sequences, 4, Schedule(40, 4e-3, 0), tmp_path / "checkpoint.npz"))
    assert measure_error() < 0.5 * initial_error


def test_interrupted_run_resumes_to_the_same_weights(tmp_path, short_recordings, monkeypatch):
    monkeypatch.setattr("foveate.training.loop.CHECKPOINT_INTERVAL_STEPS", 2)
    monkeypatch.setattr(recipe, "export_onnx", lambda *_: None)
    settings = recipe.PupilRecipe(CONFIGS["paper"], 1, 3, 1, 3, batch_size=4, learning_rate=1e-3, seed=0)

    def train_model(name, report_progress=lambda *_: None):
        recipe.train_pupil_model(
            settings, tmp_path / name, tmp_path / f"{name}.onnx", torch.device("cpu"), 1, report_progress
        )
        return read_checkpoint(tmp_path / f"{name}.npz")

    def interrupt_training(stage, step, _):
        if (stage, step) == ("Training on sequences", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_model("resumed", interrupt_training)
    resumed_weights, expected = train_model("resumed"), train_model("uninterrupted")
    assert all(np.array_equal(resumed_weights[key], expected[key]) for key in expected)


def test_etrack_is_split_by_subject(real_data):
    path = real_data / "events" / "etrack_windows.npz"
    subjects = dict(zip(map(bytes, np.load(path)["centre"]), np.load(path)["subject"], strict=True))
    training_subjects, held_out_subjects = (
        [subjects[bytes(center)] for center in read_etrack(path, split)[1]] for split in (False, True)
    )
    assert len(training_subjects) + len(held_out_subjects) == 9600
    assert held_out_subjects
    assert not set(training_subjects) & set(held_out_subjects)


@pytest.mark.parametrize(("config", "options"), [("paper", ("--start-from", WEIGHTS_PATH)), ("pepnet", ())])
def test_command_trains_and_exports_on_a_users_directory(run_cli, tmp_path, short_recordings, config, options):
    write_simulated_recording(recording_path := tmp_path / "recordings" / "1_1" / "1_1.h5", 0.3, 1)
    model_path = tmp_path / "model.onnx"
    result = run_cli(
        *("train", "pupil", "--work", tmp_path / "work", "--recordings", tmp_path / "recordings", "--config", config),
        *("--eyes", 1, "--steps", 2, "--sequence-eyes", 1, "--sequence-steps", 2, "--batch-size", 12, "--cores", 1),
        *("-o", model_path, *options),
    )
    assert result.returncode == 0, result.stderr
    model = PupilModel(model_path)
    assert model.point_count == CONFIGS[config].cloud.point_count
    assert model.restrict_windowing(Windowing()).adaptive == (config == "paper")
    assert run_cli("pupil", recording_path, "--model", model_path, "-o", tmp_path / "pupil.csv").returncode == 0


def test_weights_with_a_follower_initialize_the_encoder_and_the_position_filter(shipped_network, tmp_path):
    arrays = {"step": 0}
    position_filter = shipped_network.sequence_model.position_filter
    for layer_name, layer in {"encoder": shipped_network.encoder, "follower": position_filter}.items():
        for name, tensor in layer.state_dict().items():
            stored_name = ".".join(FOLLOWER_ERA_NAMES.get(part, part) for part in name.split("."))
            arrays[f"network/{layer_name}.{stored_name}"] = (
                torch.cat([tensor, tensor[:1]]) if name.startswith("head") else tensor
            )
    assert "network/encoder.stages.0.before.layers.0.weight" in arrays
    np.savez(tmp_path / "earlier.npz", **arrays)
    network = PupilNetwork(CONFIG)
    load_initial_weights(tmp_path / "earlier.npz", network)
    assert torch.equal(network.encoder.refiner.correction.weight, shipped_network.encoder.refiner.correction.weight)
    assert torch.equal(network.sequence_model.position_filter.head.weight, position_filter.head.weight)
    with pytest.raises(FoveateError, match="does not hold weights for this configuration"):
        load_initial_weights(tmp_path / "earlier.npz", PupilNetwork(CONFIGS["pepnet"]))


def test_model_of_an_earlier_release_is_refused_with_the_upgrade_command(run_cli, tmp_path):
    graph = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> g (float[259] state) => (float[259] next_state) '
        "{ next_state = Identity(state) }"
    )
    onnx.save(graph, tmp_path / "earlier.onnx")
    result = run_cli("pupil", SAMPLE_RECORDING_PATH, "--model", tmp_path / "earlier.onnx", "-o", tmp_path / "pupil.csv")
    assert f"foveate train pupil --start-from {tmp_path / 'earlier.npz'}" in result.stderr


def test_mesh_command_does_not_overwrite_a_session(run_cli, write_session, tmp_path):
    for name in (MESH_FILE_NAME, *DETECTOR_FILE_NAMES.values()):
        (tmp_path / name).touch()
    table_path = write_session(np.arange(9) / 30, np.full((9, 2), 0.5)).path / "gaze.csv"
    content = table_path.read_bytes()
    assert "is part of a session" in run_cli("train", "mesh", "--source", tmp_path, "-o", table_path).stderr
    assert table_path.read_bytes() == content
