"""A study that is short enough for tests."""

import shutil

import numpy as np

from support.videos import write_video

CALIBRATION_TASK = """
kind = "path"
title = "Short path"
duration_s = 5
points = [[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]
"""
VALIDATION_TASK = """
kind = "points"
title = "Short check"
dwell_s = 1.4
points = [[0.4, 0.5]]
"""
SETUP_STEPS = """
[[steps]]
type = "calibration"
tasks = ["calibration.toml"]
"""


def write_study(directory, image_directory, steps, settings=""):
    """The study has a short calibration before `steps`, and the stimuli red.png, blue.jpg and a green clip.mp4."""
    directory.mkdir()
    (directory / "calibration.toml").write_text(CALIBRATION_TASK)
    (directory / "validation.toml").write_text(VALIDATION_TASK)
    shutil.copy(image_directory / "2 &lt;é.png", directory / "red.png")
    shutil.copy(image_directory / "10.JPG", directory / "blue.jpg")
    write_video(
        directory / "clip.mp4", (np.full((90, 160, 3), (0, 100 + 15 * index, 0), np.uint8) for index in range(10))
    )
    (directory / "study.toml").write_text(f"format_version = 1\n{settings}\n{SETUP_STEPS}{steps}")
    return directory
