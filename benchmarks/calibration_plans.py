"""Error of the default, the shortened and the quick calibration, on rendered people who are not in the training data.

    python benchmarks/calibration_plans.py HEAD_MODEL [PERSON_COUNT]

Each person is calibrated nearly stationary, and tested on random targets both stationary and with varied head poses.
Every third person has the camera below the screen. This needs the `train` extra.
"""

import sys
from pathlib import Path

import numpy as np

from foveate import FoveateError, Tracker
from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.calibration.samples import Samples
from foveate.core.screen import CAMERA_ON_TOP_MM, Screen
from foveate.face.pose import CameraIntrinsics
from foveate.gaze.features import Observation
from foveate.targets.tasks import DEFAULT_TASKS, load_built_in_task
from foveate.targets.timeline import Timeline, get_total_duration_s
from foveate.training.faces.head_model import load_head_model
from foveate.training.faces.lighting import sample_lighting
from foveate.training.faces.person import sample_person
from foveate.training.faces.poses import PoseSample, build_head_rotation
from foveate.training.faces.renderer import Renderer
from foveate.training.faces.webcam import sample_background, simulate_webcam

SCREEN_MM = (480, 270)
CAMERA_BELOW_MM = (0, 280)
FRAME_SIDE_PX = 480
FRAME_RATE_HZ = 3
TEST_FRAME_COUNT = 40

# Standard deviations of yaw, pitch and roll in degrees, and of x, y and z in centimetres.
STATIONARY_POSE_STD = np.array([1, 1, 1, 0.5, 0.3, 0.7])
VARIED_POSE_STD = np.array([10, 7, 4, 5, 2.5, 6])


def measure_errors_cm(renderer: Renderer, seed: int) -> dict[tuple[str, str], float]:
    """The mean error by calibration plan and test condition."""
    rng = np.random.default_rng([seed, 0, 2])
    tracker = Tracker(SCREEN_MM)
    is_camera_below = seed % 3 == 2
    screen = Screen(*SCREEN_MM, CAMERA_BELOW_MM if is_camera_below else CAMERA_ON_TOP_MM)
    intrinsics = CameraIntrinsics.from_frame_size(FRAME_SIDE_PX, FRAME_SIDE_PX)
    lighting = sample_lighting(rng)
    background = sample_background(FRAME_SIDE_PX, rng)
    pitch_deg, y_cm = (5, -6) if is_camera_below else (-7, 2)
    mean_pose = np.array([0, pitch_deg, 0, 0, y_cm, rng.uniform(52, 65)])

    def observe_gaze(point: np.ndarray, time_s: float, pose_std: np.ndarray) -> Observation:
        pose_parameters = mean_pose + pose_std * rng.standard_normal(6).clip(-2, 2)
        pose = PoseSample(
            build_head_rotation(*pose_parameters[:3]), pose_parameters[3:], screen.to_camera_mm(point) / 10
        )
        image_bgr = renderer.render(pose, lighting, intrinsics, background, rng).image_bgr
        frame_bgr = simulate_webcam(image_bgr, FRAME_SIDE_PX, np.random.default_rng(seed), rng)
        return tracker.extractor.observe(frame_bgr, time_s)

    def collect_samples(task_names: tuple[str, ...]) -> Samples:
        timeline = Timeline([load_built_in_task(name) for name in task_names], screen, 0)
        observations = []
        for time_s in filter(timeline.get_target, np.arange(0, timeline.end_s, 1 / FRAME_RATE_HZ)):
            task_index, _, point = timeline.get_position(time_s)
            pose_std = VARIED_POSE_STD if task_names[task_index] == "head-movement" else STATIONARY_POSE_STD
            observations.append(observe_gaze(point, time_s, pose_std))
        return Samples.from_timeline(timeline, observations)

    default_samples = collect_samples(DEFAULT_TASKS)
    head_movement_end_s = get_total_duration_s([load_built_in_task("head-movement")])
    plans = {
        "default": default_samples,
        "without head movement": default_samples[default_samples.time_s > head_movement_end_s],
        "quick": collect_samples(("quick",)),
    }
    targets = rng.uniform(0.05, 0.95, (TEST_FRAME_COUNT, 2))
    conditions = {
        name: [observe_gaze(target, index, pose_std) for index, target in enumerate(targets)]
        for name, pose_std in (("stationary", STATIONARY_POSE_STD), ("varied poses", VARIED_POSE_STD))
    }
    errors_cm = {}
    for plan, samples in plans.items():
        tracker.reset(make_profile(samples, tracker.screen, tracker.setup, Method.RIDGE)[0])
        for condition, observations in conditions.items():
            points = np.array([(sample.x, sample.y) for sample in map(tracker.interpret, observations)])
            errors_cm[plan, condition] = float(np.nanmean(screen.distance_mm(targets, points))) / 10
    return errors_cm


def main(head_model_path: Path, person_count: int) -> None:
    head_model = load_head_model(head_model_path)
    renderer = Renderer(head_model)
    results = []
    for seed in range(person_count):
        renderer.set_person(sample_person(head_model, np.random.default_rng([seed, 1, 2])))
        try:
            results.append(measure_errors_cm(renderer, seed))
        except FoveateError as error:
            print(f"the calibration of person {seed} was refused: {error}")
    for key in results[0]:
        print(*key, f"{np.mean([result[key] for result in results]):.2f} cm", sep=", ")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 6)
