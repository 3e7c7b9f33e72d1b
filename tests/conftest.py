import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from foveate.core.screen import Screen

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

pytest_plugins = ["support.calibration", "support.sessions", "support.videos"]


@pytest.fixture(scope="session")
def screen():
    return Screen(480, 270)


@pytest.fixture(scope="session")
def real_data():
    """Recordings that we may not redistribute; see docs/development.md."""
    if not os.environ.get("FOVEATE_DATA"):
        pytest.skip("FOVEATE_DATA is not set")
    return Path(os.environ["FOVEATE_DATA"])


@pytest.fixture(scope="session")
def foveate():
    """Runs the `foveate` command in a subprocess; `under` is a command prefix."""

    def run_subprocess(*arguments, under=(), **options):
        command = [*under, sys.executable, "-m", "foveate", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run_subprocess


@pytest.fixture
def run_cli(capsys):
    """Runs a command in this process, which saves the interpreter's start-up. Returns a `CompletedProcess`."""
    from foveate.cli.main import run_command

    def run_in_process(*arguments):
        capsys.readouterr()
        exit_status = run_command(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, exit_status, *capsys.readouterr())

    return run_in_process


@pytest.fixture(autouse=True)
def isolate_camera_preferences(monkeypatch, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "preferences" / f"{uuid.uuid4().hex}.json"
    monkeypatch.setattr("foveate.capture.camera_preferences.PREFERENCES_PATH", path)
