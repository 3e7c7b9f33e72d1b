"""Installs Foveate in .venv, then runs it or its tests. Any Python from 3.8 on can run this script.

python3 bootstrap.py            the window
python3 bootstrap.py test       the tests
python3 bootstrap.py demo       any other arguments go to the `foveate` command
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import platform
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
REQUIRED_PYTHON = (ROOT / ".python-version").read_text().strip()
MIN_MACOS_VERSION = 14


def run_step(*command: object) -> None:
    arguments = [str(argument) for argument in command]
    if subprocess.run(arguments, cwd=ROOT).returncode:
        sys.exit("Installation stopped, because this command failed: " + " ".join(arguments))


def get_interpreter(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def check_platform() -> None:
    """Exit with a message on platforms for which the dependencies have no wheels."""
    if sys.platform == "darwin":
        version = subprocess.check_output(["sw_vers", "-productVersion"], text=True).strip()
        if platform.machine() != "arm64" or int(version.split(".")[0]) < MIN_MACOS_VERSION:
            sys.exit(f"Foveate needs macOS {MIN_MACOS_VERSION} or later, and a Python built for Apple silicon.")
    if sys.platform == "win32" and "ARM64" in sys.version:
        sys.exit("Foveate's libraries have no wheels for Windows on Arm. Run this script with an x64 Python.")


def install_system_libraries() -> None:
    missing_packages = runpy.run_path(str(ROOT / "app" / "core" / "system_libraries.py"))["find_missing_libraries"]()
    if not importlib.util.find_spec("ensurepip"):
        missing_packages["Python's venv module"] = "python3-venv"
    if not missing_packages:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install these with your package manager, then run this again: {', '.join(missing_packages)}")
    print("Installing system packages:", *missing_packages.values(), flush=True)
    apt_command = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    run_step(*apt_command, "update", "-qq")
    run_step(*apt_command, "install", "-y", "-qq", *missing_packages.values())


def has_required_python() -> bool:
    configuration_path = VENV / "pyvenv.cfg"
    return configuration_path.exists() and f" = {REQUIRED_PYTHON}" in configuration_path.read_text(errors="replace")


def create_venv() -> None:
    if platform.python_version().startswith(REQUIRED_PYTHON + "."):
        run_step(sys.executable, "-m", "venv", "--clear", VENV)
        return
    with tempfile.TemporaryDirectory() as directory:  # uv finds the required Python, or downloads it
        run_step(sys.executable, "-m", "venv", directory)
        python = get_interpreter(Path(directory))
        run_step(python, "-m", "pip", "install", "-q", "uv")
        run_step(python, "-m", "uv", "venv", "-q", "--clear", "--seed", "--python", REQUIRED_PYTHON, VENV)


def install_project(with_tests: bool) -> None:
    """Does nothing, and so needs no network, while the requirements equal those that were last installed."""
    requirements = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    digest = hashlib.sha256(requirements).hexdigest()
    stamp_paths = [VENV / "installed.txt"] + ([VENV / "installed-tests.txt"] if with_tests else [])
    if all(stamp_path.exists() and stamp_path.read_text() == digest for stamp_path in stamp_paths):
        return
    if not (stamp_paths[0].exists() and has_required_python()):
        check_platform()
        create_venv()
    print("Installing Python packages; the first time takes a few minutes.", flush=True)
    install_target = ".[test]" if with_tests else "."
    run_step(
        get_interpreter(VENV),
        "-m",
        "pip",
        "install",
        "-q",
        "--prefer-binary",
        "-c",
        "constraints.txt",
        "-e",
        install_target,
    )
    run_step(get_interpreter(VENV), "-m", "compileall", "-q", "app")  # pip skips this for an editable install
    for stamp_path in stamp_paths:
        stamp_path.write_text(digest)


def execute_python(*arguments: str) -> int:
    """Run the environment's Python, so that it alone handles Ctrl+C and SIGTERM."""
    command = [str(get_interpreter(VENV)), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    with_tests = arguments[:1] == ["test"]
    if sys.platform == "linux":
        install_system_libraries()
    install_project(with_tests)
    if with_tests:
        os.chdir(ROOT)
        return execute_python(
            "-m", "pytest", "--ignore=tests/training", "-n", "2", "--dist", "loadfile", *arguments[1:]
        )
    return execute_python("-P", "-m", "foveate", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
