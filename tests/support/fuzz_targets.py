"""Each parser that we wrote, with a valid input and the invariants of every result that it accepts."""

import io
import shutil
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from itertools import cycle
from pathlib import Path

import numpy as np
import typer

from foveate import Tracker
from foveate.calibration.profile import load_profile
from foveate.cli.main import app
from foveate.core.errors import FoveateError
from foveate.core.screen import Screen
from foveate.events.events import Events
from foveate.events.gaps import read_continuous_chunks
from foveate.events.reading import open_recording, read_labels
from foveate.gaze.features import Features
from foveate.recording.import_log import read_log
from foveate.recording.import_manifest import read_manifest
from foveate.session.design_file import DesignFile
from foveate.session.reader import open_session
from foveate.session.reference.tobii import read_tobii
from foveate.streaming.open_gaze.messages import format_message, parse_request
from foveate.targets.target_file import read_target_file
from foveate.targets.tasks import load_task

from .event_files import FORMATS, make_random_events
from .fuzzing import mutate_bytes, mutate_npz, overwrite_bytes

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORT_FORMATS = ("areas", "report", "csv", "fixations", "tobii", "bids", "etdq", "events")
# Each file of a session, and the export formats that read it.
SESSION_FILES = {
    **dict.fromkeys(("session.json", "gaze.csv", "events.jsonl"), EXPORT_FORMATS),
    "areas.json": ("areas", "report"),
    "reference.csv": ("csv",),
    "reference.json": ("report",),
}
TOBII_PRO_LAB = (
    "Recording timestamp [ms]|Sensor|Participant name|Recording name|Recording resolution width [px]|"
    "Recording resolution height [px]|Event|Event value|Gaze point X [DACS px]|Gaze point Y [DACS px]\n"
    "0||P|R|1000|500|KeyboardEvent|s||\n"
    + "".join(f"{8 * index}|Eye Tracker|P|R|1000|500|||{100 * index}|250\n" for index in range(6))
).replace("|", "\t")
TOBII_STUDIO = (
    "Recording resolution:| 1600 x 1200\n\nTimestamp|GazePointX|GazePointY|ValidityLeft|ValidityRight\n"
    "7|800|600|0|0\n24|400,5|300|0|0\n41|0|0|4|4\n"
).replace("|", "\t")
IMPORT_LOG = """start_s,end_s,type,name,x,y,condition,rating
0,1.5,calibration,,1200,90,,
1.5,3,validation,,800,450,,
3,5,trial,a.png,,,left,4
"""
IMPORT_MANIFEST = """participant,video,log,screen_px,screen_mm,age
P1,a.webm,a.csv,1600x900,480x270,30
P2,b.webm,a.csv,1920x1080,597x336,41
"""
STUDY_DESIGN = """format_version = 1
title = "Faces"
background = "#808080"
seed = 3
[[steps]]
type = "instructions"
text = "Look at each image"
[[steps]]
type = "validation"
max_error_deg = 3.5
[[steps]]
type = "trials"
shuffle = true
duration_s = 2.0
keys = ["left", "right"]
trials = [{ stimulus = "a.png", condition = "old", correct_key = "left" }, { stimulus = "b.png", duration_s = 1 }]
"""


@dataclass
class FuzzTarget:
    """`check_file` parses `path` and asserts the invariants of the result."""

    path: Path
    check_file: Callable[[Path], None]
    mutate: Callable[[bytes, np.random.Generator], bytes] = mutate_bytes

    def __post_init__(self):
        self.valid_content = self.path.read_bytes()

    def run_input(self, seed):
        """Parse mutation number `seed`, or the valid input for None. Return whether the parser accepted it.

        Raises unless the result meets the invariants or the parser raises a one-line FoveateError that names a file.
        """
        content = self.valid_content if seed is None else self.mutate(self.valid_content, np.random.default_rng(seed))
        self.path.write_bytes(content)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                self.check_file(self.path)
        except FoveateError as error:
            assert str(self.path.parent) in str(error), f"the message names no file: {error}"
            return False
        return True


def check_targets(path):
    targets = read_target_file(path)
    points = [*targets.points.values(), *(point for _, point in targets.timed_points if point)]
    assert (np.abs(np.array(points) - 0.5) <= 0.75).all()
    assert min(targets.points, default=0) >= 0
    assert (np.diff([time_s for time_s, _ in targets.timed_points]) > 0).all()
    assert targets.get_target(targets.last_frame_index, targets.end_s) is not None


def check_task(path):
    task = load_task(path)
    assert 0 < task.duration_s <= 2000
    points = task.get_position(np.linspace(0, task.duration_s, 9), Screen(400, 200))
    assert (np.abs(points - 0.5) <= 0.5 + 1e-9).all()


@cache
def get_tracker_state():
    return Tracker((480, 270)).state


def check_profile(path):
    profile = load_profile(path)
    state = get_tracker_state()
    try:
        calibrator = state.with_profile(replace(profile, setup=state.setup)).calibrator
    except FoveateError as error:
        raise FoveateError(f"{path}: {error}") from error
    zero_features = Features.create_zeros(state.network)
    point = calibrator.predict(Features(*(array + 0.5 for array in vars(zero_features).values())))
    assert point.shape == (2,)
    assert point.dtype.kind == "f"
    assert np.isfinite(point).all()


def check_tobii(path):
    gaze = read_tobii(path).gaze
    assert (np.diff(gaze.time_s) >= 0).all()
    assert np.ptp(gaze.time_s) <= 6 * 3600
    assert (np.isfinite(gaze.values).all(axis=1) | np.isnan(gaze.values).all(axis=1)).all()


def check_events(path):
    recording = open_recording(path)
    events = Events.concatenate(list(read_continuous_chunks(recording)))
    assert events.time_us[0] == recording.first_us
    assert (np.diff(events.time_us) >= 0).all()
    for coordinates, side_px in zip((events.x, events.y), recording.sensor_px, strict=True):
        assert 0 <= coordinates.min() <= coordinates.max() < side_px


def check_labels(recording, path):
    labels = read_labels(path, recording)
    assert len(labels.time_s) == len(labels.points_px) == len(labels.closed) > 0
    assert np.isfinite(np.linalg.norm(labels.points_px, axis=1)).all()
    assert (np.diff(labels.time_s) >= 0).all()


def check_study_design(path):
    design = DesignFile.read(path).parse_design()
    assert design.steps
    assert type(design).model_validate_json(design.model_dump_json()) == design


def check_import_log(path):
    log = read_log(path, (1600, 900))
    times_s = [time_s for row in log.rows for time_s in (row.start_s, row.end_s)]
    assert times_s == sorted(times_s)
    assert all(row.start_s < row.end_s for row in log.rows)
    assert all((np.abs(np.array(row.point) - 0.5) < 0.56).all() for row in log.rows if row.point)
    assert log.build_events("")


def check_import_manifest(path):
    entries, errors = read_manifest(path)
    if errors:
        raise errors[0]
    assert len({entry.participant.lower() for entry in entries}) == len(entries) > 0
    assert all(entry.video_path.is_file() and min(*entry.screen_px, *entry.screen_mm) > 0 for entry in entries)


def check_open_gaze_request(path):
    if (request := parse_request(path.read_bytes())) is None:
        raise FoveateError(f"{path}: is not a request")
    reply = format_message("ACK", request.name, request.attributes)
    assert reply.isascii()
    assert len(reply.splitlines()) == 1
    assert parse_request(reply.replace(b"ACK", b"SET", 1)).attributes.keys() == request.attributes.keys()


@cache
def get_cli_command():
    return typer.main.get_command(app)


def check_session(export_formats, path):
    session = open_session(path.parent)
    assert np.isfinite(session.time_s).all()
    assert (np.diff(session.time_s) >= 0).all()
    output_directory = path.parent.with_name("session-export")
    shutil.rmtree(output_directory, ignore_errors=True)
    arguments = ["export", str(path.parent), "--format", next(export_formats), "-o", str(output_directory / "output")]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        get_cli_command().main(arguments, standalone_mode=False)
    assert any(output.is_file() and output.stat().st_size for output in output_directory.rglob("*"))


def build_file_target(content, check_file, directory, mutate=mutate_bytes):
    (directory / "input").write_bytes(content.encode() if isinstance(content, str) else content.read_bytes())
    return FuzzTarget(directory / "input", check_file, mutate)


def build_event_target(name, directory):
    FORMATS[name][0](directory / name, make_random_events(count=60, start_us=10**6))
    if not name.endswith(".h5"):
        return FuzzTarget(directory / name, check_events)
    # Only the data is mutated: the HDF5 library, which parses the metadata, can crash on corrupt input.
    return FuzzTarget(directory / name, check_events, lambda data, rng: overwrite_bytes(data, rng, len(data) - 900))


def build_label_target(directory):
    FORMATS["cd.dat"][0](directory / "cd.dat", make_random_events(count=1200))
    check_file = partial(check_labels, open_recording(directory / "cd.dat"))
    return build_file_target(
        "".join(f"({100 + index}, 80.5, {index % 2})\n" for index in range(6)), check_file, directory
    )


def build_manifest_target(directory):
    for name in ("a.webm", "b.webm", "a.csv"):
        (directory / name).touch()
    return build_file_target(IMPORT_MANIFEST, check_import_manifest, directory)


def build_session_target(name, directory):
    session_directory = Path(shutil.copytree(FIXTURES / "session_v1", directory / "session"))
    return FuzzTarget(session_directory / name, partial(check_session, cycle(SESSION_FILES[name])))


# By name, a function that creates the target's files in an empty directory.
TARGET_BUILDERS = {
    "targets/frame": partial(build_file_target, "frame,x,y\n0,0.1,0.2\n1,0.5,0.5\n2,0.9,0.8\n", check_targets),
    "targets/time": partial(build_file_target, "time_s;x;y\n0;0,1;0,2\n1,5;0,1;0,2\n2;;\n3;1;0\n", check_targets),
    "tobii/pro-lab": partial(build_file_target, TOBII_PRO_LAB, check_tobii),
    "tobii/studio": partial(build_file_target, TOBII_STUDIO, check_tobii),
    "labels": build_label_target,
    "events/header.csv": partial(build_file_target, "t_us,x,y,p\n10,30,20,1\n25,31,21,0\n90,9,8,1\n", check_events),
    **{f"events/{name}": partial(build_event_target, name) for name in FORMATS if name not in ("3et.h5", "own.h5")},
    **{
        f"task/{name}": partial(build_file_target, files("foveate.calibration_tasks") / f"{name}.toml", check_task)
        for name in ("circle", "nine-points", "rectangle-top-left", "quick")
    },
    "profile": partial(build_file_target, FIXTURES / "profile_v1.npz", check_profile, mutate=mutate_npz),
    "open-gaze": partial(
        build_file_target, '<SET ID="USER_DATA" VALUE="a &amp; b" DUR="1" />', check_open_gaze_request
    ),
    "study/log": partial(build_file_target, IMPORT_LOG, check_import_log),
    "study/manifest": build_manifest_target,
    "study/design": partial(build_file_target, STUDY_DESIGN, check_study_design),
    **{f"session/{name}": partial(build_session_target, name) for name in SESSION_FILES},
}
