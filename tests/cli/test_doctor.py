import os
from types import SimpleNamespace

from foveate.capture import camera
from foveate.cli import diagnostics
from foveate.core.system_libraries import LIBRARIES


def test_the_models_are_run_and_each_problem_is_reported_with_a_fix(foveate, tmp_path):
    (tmp_path / "file").touch()
    result = foveate("doctor", env=os.environ | {"QT_QPA_PLATFORM": "none", "XDG_DATA_HOME": str(tmp_path / "file")})
    statuses = {line[8:26].strip(): line[:8].strip() for line in result.stdout.splitlines() if line[0] != " "}
    assert result.returncode == 1
    assert [statuses[name] for name in ("Gaze model", "Pupil model", "Screens")] == ["ok", "ok", "PROBLEM"]
    assert result.stdout.count("Fix: ") == result.stdout.count("PROBLEM")


def test_a_missing_library_and_a_busy_camera_are_reported_with_their_fixes(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setitem(LIBRARIES, "libnothing.so.1", "libnothing1")
    monkeypatch.setattr(camera, "enumerate_cameras", lambda _: [SimpleNamespace(name="Desk Cam", index=0, path="")])
    monkeypatch.setattr(
        "cv2.VideoCapture", lambda *_: type("Busy", (), dict.fromkeys(("isOpened", "release"), staticmethod(bool)))()
    )
    assert "apt-get install libnothing1" in next(diagnostics.check_libraries()).remedy
    (finding,) = diagnostics.check_cameras()
    assert ("Desk Cam: is busy" in finding.details, "close other programs" in finding.remedy) == (True, True)
