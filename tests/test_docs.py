import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer.main

from foveate import open_session
from foveate.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]
LIVE_EXAMPLE_WITHOUT_CAMERA = """
import runpy, sys
from foveate.capture import camera
camera.list_cameras = list
del sys.argv[0]
runpy.run_path(sys.argv[0])
"""


def list_documented_commands():
    return [
        line
        for page in PAGES
        for line in re.findall(r"^foveate (.*)", page.read_text("utf-8").replace("\\\n", ""), re.M)
    ]


@pytest.mark.parametrize("line", sorted(list_documented_commands()))
def test_each_documented_command_parses(line):
    command, arguments = typer.main.get_command(app), shlex.split(line, comments=True)
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command = command.commands[arguments.pop(0)]
    assert command.make_context("foveate", arguments).args == []


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_each_link_resolves(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_recording_example_records_a_session(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/record_experiment.py", tmp_path / "s"], check=True)
    assert [event.kind for event in open_session(tmp_path / "s").events] == ["stimulus", "marker"] * 3 + ["end"]


def test_the_live_example_prints_gaze():
    command = [sys.executable, "-u", "-c", LIVE_EXAMPLE_WITHOUT_CAMERA, ROOT / "examples/live_gaze.py", "480", "270"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "Tracking: Simulated participant\n"
            assert any(re.fullmatch(r"[01]\.\d\d [01]\.\d\d\n", line) for line in process.stdout)
        finally:
            process.kill()


def test_the_wheel_lists_every_package():
    listed_packages = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    directories = {path.parent.relative_to(ROOT / "app") for path in (ROOT / "app").rglob("*.py")}
    assert {".".join(("foveate", *directory.parts)) for directory in directories} <= set(listed_packages)
