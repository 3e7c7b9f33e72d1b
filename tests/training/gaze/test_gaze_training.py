import json
from dataclasses import replace
from importlib.resources import files
from itertools import islice

import numpy as np
import onnxruntime
import pytest
import torch

from foveate import Tracker
from foveate.calibration.fpgc_prior import FpgcPrior, load_bundled_prior
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.screen import Screen
from foveate.face.landmarks import LandmarkTracker
from foveate.face.pose import CameraIntrinsics, estimate_head_pose
from foveate.gaze.network import GazeNetwork
from foveate.training import loop
from foveate.training.checkpoint import read_checkpoint, save_checkpoint
from foveate.training.examples import EyeState, make_training_example
from foveate.training.gaze import augment, trainer
from foveate.training.gaze.dataset import Examples
from foveate.training.gaze.export import OUTPUT_NAMES, export_network
from foveate.training.gaze.eye_classifier import train_eye_classifier
from foveate.training.gaze.fpgc_meta_learning import MetaLearner, convert_to_episodes, train_meta_learner
from foveate.training.gaze.metrics import Evaluation
from foveate.training.gaze.network import create_network
from foveate.training.gaze.recipe import PRODUCER, SHIPPED_WEIGHTS
from foveate.training.gaze.trainer import train_gaze
from foveate.training.loop import Schedule
from foveate.training.onnx_file import save_onnx


def generate_examples(crop_px, example_count=96):
    """The simulated participant as training data, so that these tests need no head model."""
    participant = SimulatedParticipant(Screen(294, 165))
    landmark_tracker = LandmarkTracker()
    rows = []
    for index, point in enumerate(np.random.default_rng(0).random((example_count, 2))):
        is_closed = index % 8 == 7
        participant.attention = lambda _, point=point: point
        frame = participant.render_image(0, eyes_closed=is_closed)
        head = estimate_head_pose(
            landmark_tracker.find_landmarks(frame, index / 30), CameraIntrinsics.from_frame_size(640, 480)
        )
        direction = participant.screen.to_camera_mm(point) - head.position_mm
        eye_states = np.full(2, EyeState.CLOSED if is_closed else EyeState.OPEN)
        example = make_training_example(frame, head, direction, eye_states, crop_px)
        rows.append((*example.values(), index // 16, index // 8, np.zeros(3), index < 16, False))
    return Examples(*(torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)))


@pytest.fixture(scope="module")
def examples():
    return generate_examples(56)


def create_seeded_network(config="foveate"):
    torch.manual_seed(0)
    return create_network(config)


def measure_error_deg(network, examples):
    return Evaluation.run(network, examples[examples.is_held_out]).compute_error_deg()


def run_onnx(model, examples):
    session = onnxruntime.InferenceSession(model)
    inputs = zip(examples.crops.numpy(), examples.cues.numpy(), strict=True)
    outputs = [session.run(OUTPUT_NAMES, {"crops": crops, "cues": cues}) for crops, cues in inputs]
    return dict(zip(OUTPUT_NAMES, map(np.stack, zip(*outputs, strict=True)), strict=True))


def assert_export_matches(network, model, examples):
    examples = examples[torch.arange(8)]
    with torch.no_grad():
        expected = network.eval()(examples.crops.float(), examples.cues)
    actual = run_onnx(model.SerializeToString(), examples)
    assert actual["maps"].shape == (8, 3, 16, 7, 7)
    np.testing.assert_allclose(actual["maps"], expected.maps, atol=2e-3)
    np.testing.assert_allclose(actual["eye_probabilities"], expected.eye_logits.sigmoid(), atol=1e-3)
    for name in ("angles_rad", "spread_rad", "eye_angles_rad", "eye_spread_rad"):
        np.testing.assert_allclose(actual[name], getattr(expected, name), atol=1e-4)


def test_the_export_matches_pytorch_and_the_bundled_8_bit_model_matches_the_export(examples):
    network = create_network("foveate", SHIPPED_WEIGHTS)
    model = export_network(network)
    assert_export_matches(network, model, examples)
    exported_outputs = run_onnx(model.SerializeToString(), examples)
    bundled_outputs = run_onnx((files("foveate.models") / "fa_itracker.onnx").read_bytes(), examples)
    tolerances = {
        "angles_rad": np.radians(0.2),
        "maps": 0.03 * exported_outputs["maps"].std(),
        "eye_probabilities": 0.02,
    }
    for name, tolerance in tolerances.items():
        assert np.abs(exported_outputs[name] - bundled_outputs[name]).mean() < tolerance


@pytest.mark.parametrize("covered_eye", [0, 1])
def test_a_covered_eye_is_detected_and_leaves_the_other_eyes_outputs_unchanged(examples, covered_eye):
    network = create_network("foveate", SHIPPED_WEIGHTS).eval().requires_grad_(False)
    examples = examples[examples.mask_open_eyes()][torch.arange(16)]
    crops = examples.crops.float()
    uncovered_outputs = network(crops, examples.cues)
    crops[:, 1 + covered_eye] = 90
    covered_outputs = network(crops, examples.cues)
    assert torch.allclose(
        covered_outputs.eye_angles_rad[:, 1 - covered_eye], uncovered_outputs.eye_angles_rad[:, 1 - covered_eye]
    )
    assert (covered_outputs.eye_logits[:, covered_eye] < -2).all()
    assert (covered_outputs.eye_logits[:, 1 - covered_eye] > 2).all()
    assert (covered_outputs.angles_rad - covered_outputs.eye_angles_rad[:, 1 - covered_eye]).abs().mean() < np.radians(
        1
    )


def test_the_released_pairs_stored_keys_load_as_the_single_configuration(tmp_path):
    network = create_seeded_network("single")
    save_checkpoint(tmp_path / "single.npz", network)
    arrays = read_checkpoint(tmp_path / "single.npz")
    layer_names = {key.partition(".")[0].removeprefix("network/") for key in arrays if "/" in key}
    assert layer_names == {
        *("conv_face", "conv_eyes", "fc_face", "fc_eyes", "fc_fusion", "fc1", "fc2", "fc_spread", "eye_classifiers")
    }
    np.savez(tmp_path / "pair.npz", **arrays, **{"network/partner.fc2.bias": np.zeros(2)})
    with pytest.warns(UserWarning, match="continues with the first"):
        loaded_network = create_network("foveate", tmp_path / "pair.npz")
    assert torch.equal(loaded_network.gaze_output.weight, network.gaze_output.weight)


def test_the_papers_network_has_its_sizes_and_trains_exports_and_tracks(tmp_path, monkeypatch):
    network = create_seeded_network("paper")
    examples = generate_examples(224, 48)
    assert augment.augment(examples[torch.arange(8)], is_real=False).crops.isfinite().all()
    # With augmentation, this network would need hundreds of steps to learn anything.
    monkeypatch.setattr(trainer, "augment", lambda batch, _: replace(batch, crops=batch.crops.float()))
    convolutions = [layer for layer in network.eye_branch[1] if isinstance(layer, torch.nn.Conv2d)]
    sizes = [(layer.kernel_size[0], layer.out_channels) for layer in convolutions]
    assert sizes == [(11, 32), (5, 48), (3, 96), (1, 16)]
    widths = [layer.out_features for layer in network.modules() if isinstance(layer, torch.nn.Linear)]
    assert widths == [64, 32, 64, 64, 64, 128, 2, 2, 32, 2, 32, 2]
    initial_error_deg = measure_error_deg(network, examples)
    list(train_gaze(network, examples, Schedule(25, 1e-3, 0), 16, tmp_path / "checkpoint.npz"))
    final_error_deg = measure_error_deg(network, examples)
    assert final_error_deg["yaw"] < initial_error_deg["yaw"]
    assert final_error_deg["yaw_centred"] < 0.9 * initial_error_deg["yaw_centred"]
    model = export_network(network)
    assert_export_matches(network, model, examples)
    save_onnx(model, tmp_path / "paper.onnx", PRODUCER)
    assert b"network.py" not in (tmp_path / "paper.onnx").read_bytes()
    tracker = Tracker((294, 165), model=tmp_path / "paper.onnx")
    assert tracker.process(SimulatedParticipant(tracker.screen).render_image(0), 0).valid


def test_training_reduces_the_error_and_the_classifier_stage_changes_no_other_layer(examples, tmp_path):
    network = create_seeded_network()
    initial_error_deg = measure_error_deg(network, examples)["yaw_centred"]
    list(train_gaze(network, examples, Schedule(100, 3e-3, 0), 32, tmp_path / "checkpoint.npz"))
    assert measure_error_deg(network, examples)["yaw_centred"] < initial_error_deg / 2
    frozen_weights = {name: value.clone() for name, value in network.state_dict().items() if "classifier" not in name}
    list(train_eye_classifier(network, examples, 40, 0))
    assert all(torch.equal(network.state_dict()[name], value) for name, value in frozen_weights.items())
    is_detected = network(examples.crops.float(), examples.cues).eye_logits > 0
    assert (is_detected == (examples.eye_states == EyeState.OPEN)).float().mean() > 0.95


def test_a_resumed_run_equals_an_uninterrupted_one(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_STEPS", 2)
    uninterrupted, interrupted, resumed = (create_seeded_network() for _ in range(3))
    schedule = Schedule(5, 3e-3, 0)
    list(train_gaze(uninterrupted, examples, schedule, 16, tmp_path / "a.npz"))
    list(islice(train_gaze(interrupted, examples, schedule, 16, tmp_path / "b.npz"), 3))
    assert list(train_gaze(resumed, examples, schedule, 16, tmp_path / "b.npz")) == [3, 4, 5]
    assert all(map(torch.equal, uninterrupted.state_dict().values(), resumed.state_dict().values(), strict=True))


def test_real_rows_are_not_distorted_and_mirroring_keeps_labels_and_cues_consistent(examples, monkeypatch):
    monkeypatch.delattr(augment, "distort_renders")
    torch.manual_seed(0)
    examples = examples[examples.mask_open_eyes()][torch.arange(80)]
    batch = augment.augment(examples, is_real=True)
    assert torch.equal(batch.angles_rad.abs(), examples.angles_rad.abs())
    assert 0 < (batch.angles_rad[:, 0] != examples.angles_rad[:, 0]).sum() < len(batch)
    assert np.corrcoef(batch.angles_rad[:, 0], batch.cues[:, 2] + batch.cues[:, 6])[0, 1] > 0.7
    errors = Evaluation.run(create_network("foveate", SHIPPED_WEIGHTS), batch).compute_error_deg()
    assert errors["yaw"] < 4


def test_meta_learning_discovers_which_map_feature_predicts_the_error(tmp_path):
    torch.manual_seed(0)
    maps = torch.randn(300, 24, 1, 1, 3, 8)
    labels_rad = 0.2 * torch.randn(300, 24, 2)
    estimates_rad = labels_rad + 0.05 * torch.randn(300, 1, 2) * maps[:, :, 0, 0, 1, :1]  # a gain for each person
    spread_rad = torch.full_like(labels_rad, 0.02)
    episodes = convert_to_episodes(maps, estimates_rad, spread_rad, labels_rad, torch.ones(300, 24, dtype=torch.bool))
    learner = MetaLearner(maps.shape[2:], 0)
    initial_error_mm = learner(episodes[:40], 10).item()
    list(train_meta_learner(learner, episodes[40:], Schedule(20, 2e-3, 0), tmp_path / "checkpoint.npz"))
    assert learner(episodes[:40], 10).item() < 0.8 * initial_error_mm


def test_the_commands_render_train_and_export_from_the_bundled_weights(run_cli, real_data, tmp_path):
    options = ("--head-model", real_data / "head" / "ict_face_model.npz", "--work", tmp_path, "--seed", 5)
    options += ("--people", 10, "--steps", 2, "--cores", 1)
    result = run_cli(
        *("train", "gaze", *options, "--classifier-steps", 2, "--learning-rate", 1e-5),
        *("--start-from", SHIPPED_WEIGHTS, "-o", tmp_path / "mine.onnx"),
    )
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["renders"] > 0.96 * 320
    assert report["held_out_error_deg"]["yaw_centred"] < 5
    assert GazeNetwork(tmp_path / "mine.onnx").crop_px == 56

    result = run_cli("train", "calibrator", *options, "--weights", tmp_path / "mine.npz", "-o", tmp_path / "prior.npz")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["held_out_error_cm"] < 8
    priors = FpgcPrior.read(tmp_path / "prior.npz"), load_bundled_prior()
    shapes, expected_shapes = ({key: array.shape for key, array in prior.to_arrays().items()} for prior in priors)
    assert shapes == expected_shapes
