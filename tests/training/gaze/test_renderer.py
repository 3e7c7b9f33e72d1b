import numpy as np
import pytest

from foveate.core.arrays import normalize_vectors
from foveate.core.errors import FoveateError
from foveate.training.examples import EyeState
from foveate.training.faces import head_model, samples
from foveate.training.faces.poses import build_eye_rotation


@pytest.fixture(scope="module")
def packed(real_data):
    return real_data / "head" / "ict_face_model.npz"


def test_eyes_rotate_by_listings_law():
    for yaw, elevation in np.random.default_rng(0).uniform(-0.7, 0.7, (50, 2)):
        rotation = build_eye_rotation(yaw, elevation)
        axis = normalize_vectors(np.cross((0, 0, 1), rotation[:, 2]))
        assert rotation @ rotation.T == pytest.approx(np.eye(3))
        assert rotation @ axis == pytest.approx(axis)
        assert np.arcsin(rotation[1, 2]) == pytest.approx(elevation)


def test_a_person_depends_on_the_seed_alone_and_the_irises_follow_the_labels(packed):
    renderer = samples.SampleRenderer(head_model.load_head_model(packed), 56)
    first_samples, other_samples, repeated_samples = (renderer.render_person(0, index) for index in (1, 2, 1))
    assert all(
        np.array_equal(a[name], b[name]) for a, b in zip(first_samples, repeated_samples, strict=True) for name in a
    )
    assert not np.array_equal(first_samples[0]["crops"], other_samples[0]["crops"])
    open_eye_samples = [
        sample for sample in first_samples + other_samples if (sample["eye_states"] == EyeState.OPEN).all()
    ]
    yaw, cues = (
        np.array([s["angles_rad"][0] for s in open_eye_samples]),
        np.array([s["cues"] for s in open_eye_samples]),
    )
    assert np.corrcoef(yaw, cues[:, 0] + cues[:, 2] + cues[:, 6])[0, 1] > 0.8


def test_upstreams_directory_gives_the_same_model_as_the_packed_file(packed, tmp_path, monkeypatch):
    monkeypatch.setattr(head_model, "IDENTITY_MODES", 2)
    stored_arrays, directory = dict(np.load(packed)), tmp_path / "FaceXModel"
    directory.mkdir()
    polygons = {}
    for index, corners, uvs in zip(
        stored_arrays["polygon"], stored_arrays["triangles"] + 1, stored_arrays["uv_triangles"] + 1, strict=True
    ):
        polygons.setdefault(index, {}).update(dict.fromkeys(f"{a}/{b}" for a, b in zip(corners, uvs, strict=True)))
    blink_offsets = stored_arrays["expression"][list(stored_arrays["expression_names"]).index("eyeBlink_L")]
    shapes = {
        "generic_neutral_mesh": 0,
        "identity000": stored_arrays["identity"][0],
        "identity001": stored_arrays["identity"][1],
        "eyeBlink_L": blink_offsets,
    }
    shared_lines = [f"vt {u} {v}" for u, v in stored_arrays["uv"]] + [
        f"f {' '.join(corners)}" for corners in polygons.values()
    ]
    for name, offsets in shapes.items():
        lines = [f"v {x} {y} {z}" for x, y, z in stored_arrays["vertices"] + offsets]
        (directory / f"{name}.obj").write_text("\n".join(lines + shared_lines))
    expected, actual = head_model.load_head_model(packed), head_model.load_head_model(tmp_path)
    assert np.array_equal(actual.skin, expected.skin)
    assert np.allclose(actual.uv, expected.uv)
    assert np.allclose(actual.identity, expected.identity[:2], atol=1e-4)
    assert np.allclose(actual.expressions["eyeBlink_L"], expected.expressions["eyeBlink_L"], atol=1e-4)


def test_an_invalid_head_model_is_reported(tmp_path):
    with pytest.raises(FoveateError, match="cannot be read as the ICT face model"):
        head_model.load_head_model(tmp_path)


def test_the_participant_command_refuses_to_overwrite_another_file(run_cli, tmp_path):
    np.savez(tmp_path / "profile.npz", header="")
    result = run_cli("train", "participant", "--head-model", tmp_path / "head.npz", "-o", tmp_path / "profile.npz")
    assert (result.returncode, "profile.npz: exists" in result.stderr) == (1, True)
