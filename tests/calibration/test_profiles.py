"""Profile files, the setup that they are bound to, and the profile store."""

import json
from dataclasses import replace

import numpy as np
import pytest

from foveate import FoveateError, Tracker
from foveate.calibration.profile import is_profile_file, load_profile, read_profile_header, save_profile
from foveate.calibration.store import ProfileStore, resolve_profile_path
from foveate.calibration.validation import measure_accuracy
from foveate.core.migrations import PROFILE_FORMAT
from support.calibration import make_participant


@pytest.fixture
def store(tmp_path):
    return ProfileStore(tmp_path / "profiles")


def replace_setup(profile, **fields):
    return replace(profile, setup=profile.setup.model_copy(update=fields))


def test_a_saved_profile_loads_unchanged(ridge_profile, validation_samples, screen, tmp_path):
    quality = measure_accuracy(validation_samples, ridge_profile.calibrator, screen).quality
    calibrator = replace(ridge_profile.calibrator, is_mirrored=True)
    save_profile(replace(ridge_profile, calibrator=calibrator, name="A", quality=quality), tmp_path / "me.profile")
    loaded_profile = load_profile(tmp_path / "me.profile")
    features = validation_samples.features
    assert np.array_equal(loaded_profile.calibrator.predict(features), calibrator.predict(features))
    assert loaded_profile.calibrator.predict(features[7]) == pytest.approx(calibrator.predict(features)[7], abs=1e-4)
    assert np.array_equal(loaded_profile.calibrator.median_spread_mm, calibrator.median_spread_mm)
    assert np.array_equal(
        loaded_profile.calibrator.reference.measure_log_distances(features[7]),
        calibrator.reference.measure_log_distances(features[7]),
    )
    assert (loaded_profile.name, loaded_profile.quality, loaded_profile.calibrator.name) == ("A", quality, "ridge")
    assert read_profile_header(tmp_path / "me.profile").held_out_error_cm == calibrator.held_out_error_cm > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"screen_mm": (300, 190)}, "screen of 480x270"),
        ({"camera": "Other"}, "Desk Cam"),
        ({"monitor": "Right"}, "Left"),
    ],
)
def test_a_profile_from_another_screen_or_camera_is_rejected(ridge_profile, tmp_path, arguments, cause):
    save_profile(replace_setup(ridge_profile, camera="Desk Cam", monitor="Left"), tmp_path / "a.npz")
    with pytest.raises(FoveateError, match=f"a.npz: .*{cause}"):
        Tracker(**{"screen_mm": (480, 270), "profile": tmp_path / "a.npz", **arguments})


def test_a_profile_from_another_model_is_rejected(ridge_profile, tracker):
    with pytest.raises(FoveateError, match="another gaze model"):
        tracker.reset(replace_setup(ridge_profile, model="0" * 16))


def test_weights_that_do_not_match_the_model_are_rejected(ridge_profile, tracker):
    calibrator = ridge_profile.calibrator
    appearance = replace(calibrator.appearance, weights=calibrator.appearance.weights[:-1])
    with pytest.raises(FoveateError, match="damaged"):
        tracker.reset(replace(ridge_profile, calibrator=replace(calibrator, appearance=appearance)))


def test_frames_of_another_size_emit_a_warning(ridge_profile, tracker, screen):
    tracker.reset(ridge_profile)
    with pytest.warns(UserWarning, match="640x480 frames and these are 600x480"):
        tracker.process(make_participant(screen, (0.5, 0.5)).render_image(0)[:, :600], 0)


def test_corrupt_profiles_are_rejected_or_load_unchanged(ridge_profile, validation_samples, tmp_path):
    path = tmp_path / "a.npz"
    save_profile(ridge_profile, path)
    content = path.read_bytes()
    expected = ridge_profile.calibrator.predict(validation_samples.features)
    rejected_count = 0
    for index in np.random.default_rng(0).integers(len(content), size=60):
        for corrupt_content in (content[:index], content[:index] + b"\xff" + content[index + 1 :]):
            path.write_bytes(corrupt_content)
            try:
                loaded_profile = load_profile(path)
            except FoveateError as error:
                rejected_count += str(error).startswith(str(path))
            else:
                assert np.array_equal(loaded_profile.calibrator.predict(validation_samples.features), expected)
    assert rejected_count >= 110


@pytest.mark.parametrize("value", [np.nan, 1e30, 1j, "text"])
def test_nan_out_of_range_complex_or_text_weights_are_rejected(ridge_profile, tmp_path, value):
    save_profile(ridge_profile, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        np.savez(tmp_path / "b.npz", **dict(arrays) | {"geometry/offset": np.array([value, value])})
    with pytest.raises(FoveateError, match=r"b\.npz: .*damaged"):
        load_profile(tmp_path / "b.npz")


def test_a_newer_format_version_requires_a_newer_release(tmp_path):
    np.savez(tmp_path / "a.npz", header=json.dumps({"format_version": PROFILE_FORMAT.version + 1}))
    assert not is_profile_file(tmp_path / "a.npz")
    with pytest.raises(FoveateError, match="newer Foveate"):
        load_profile(tmp_path / "a.npz")


def test_names_are_never_interpreted_as_paths(ridge_profile, store, tmp_path):
    names = ["../x", "CON", "=1+1", "<b>", "視線", "P1", "p1", "a/b"]
    for name in names:
        store.save(replace(ridge_profile, name=name))
    assert sorted(entry.name for entry in store.list_profiles()) == sorted(names)
    assert [path.name for path in tmp_path.iterdir()] == ["profiles"]
    assert store.load("p1").name == "p1"


def test_profiles_are_found_renamed_and_deleted_by_name(ridge_profile, store):
    for name in ("Sam", "Kim"):
        store.save(replace(ridge_profile, name=name))
    assert resolve_profile_path("sam", store.directory) == store.get_path("Sam")
    with pytest.raises(FoveateError, match="already exists"):
        store.rename("Sam", "Kim")
    store.rename("Sam", "Samira")
    store.delete("Kim")
    (entry,) = store.list_profiles()
    assert (entry.name, entry.header.saved) == ("Samira", ridge_profile.created)
    with pytest.raises(FoveateError, match="no profile is named 'Kim'"):
        store.load("Kim")


def test_a_corrupt_profile_is_listed_and_can_be_deleted(store):
    store.directory.mkdir()
    (store.directory / "broken.npz").write_bytes(b"PK")
    assert [(entry.name, entry.header) for entry in store.list_profiles()] == [("broken.npz", None)]
    store.delete("broken.npz")
    assert store.list_profiles() == []
