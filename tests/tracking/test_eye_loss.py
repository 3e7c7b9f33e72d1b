import numpy as np
import pytest

from foveate import GazeSample
from foveate.gaze.reason import Reason
from foveate.targets.tasks import load_built_in_task
from foveate.targets.timeline import Timeline
from foveate.tracking.eye_loss import EyeLossMonitor


def run_monitor(screen, get_reason, rate_hz=30):
    """Returns the timeline, and the pause reason by time."""
    timeline = Timeline([load_built_in_task("quick")], screen, 0)
    monitor = EyeLossMonitor(timeline)
    samples = (
        GazeSample(time_s, valid=get_reason(time_s) is None, reason=get_reason(time_s))
        for time_s in np.arange(0, 30, 1 / rate_hz)
    )
    return timeline, {sample.time_s: monitor.update(sample) for sample in samples}


@pytest.mark.parametrize("rate_hz", [5, 30])
@pytest.mark.parametrize("reason", [Reason.EYES_CLOSED, Reason.NO_FACE, Reason.FROZEN_IMAGE])
def test_a_calibration_pauses_within_two_seconds_and_repeats_what_was_lost(screen, reason, rate_hz):
    timeline, reasons = run_monitor(screen, lambda time_s: reason if 6 < time_s < 12 else None, rate_hz)
    paused_s = [time_s for time_s in reasons if reasons[time_s]]
    assert set(reasons.values()) == {None, reason}
    assert 6.5 < paused_s[0] < 8
    assert 12 < paused_s[-1] < 13.5
    assert timeline.get_position(14).task_time_s < timeline.get_position(6).task_time_s
    assert 19.5 + 6 < timeline.end_s < 30


@pytest.mark.parametrize(
    "get_reason",
    [lambda time_s: Reason.EYES_CLOSED if time_s % 2 < 0.4 else None, lambda time_s: Reason.MIRRORED],
    ids=["blinks", "the previous profile is invalid"],
)
def test_usable_frames_do_not_pause_a_calibration(screen, get_reason):
    timeline, reasons = run_monitor(screen, get_reason)
    assert (set(reasons.values()), timeline.end_s) == ({None}, 19.5)
