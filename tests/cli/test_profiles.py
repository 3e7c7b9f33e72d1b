from dataclasses import replace
from pathlib import Path

from foveate.calibration.profile import load_profile
from foveate.calibration.store import ProfileStore
from foveate.cli import window


def test_profiles_are_listed_renamed_and_deleted(run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(window, "DATA_DIRECTORY", tmp_path)
    assert run_cli("profiles").stdout.startswith("There are no profiles")
    store = ProfileStore(tmp_path / "profiles")
    profile = load_profile(Path(__file__).parents[1] / "fixtures" / "profile_v1_offset.npz")
    for name in ("Sam", "Kim\x1b[2J"):
        store.save(replace(profile, name=name))
    (store.directory / "broken.npz").write_bytes(b"x")
    header, *rows = run_cli("profiles").stdout.splitlines()
    assert header.split() == ["Name", "Saved", "Error", "Camera", "Screen"]
    assert [row.split()[0] for row in rows] == ["broken.npz", "Kim?[2J", "Sam"]
    assert rows[0].endswith("damaged") and rows[2].endswith("480x270 mm")

    assert run_cli("profiles", "--rename", "Sam", "Alex").returncode == 0
    assert run_cli("profiles", "--delete", "broken.npz").returncode == 0
    result = run_cli("profiles", "--delete", "Sam")
    assert (result.returncode, "no profile is named 'Sam'" in result.stderr) == (1, True)
    assert [entry.name for entry in store.list_profiles()] == ["Alex", "Kim\x1b[2J"]
