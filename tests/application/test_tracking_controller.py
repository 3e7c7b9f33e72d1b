import numpy as np

from support.window import FRAME_RATE_HZ


def test_a_sink_remains_registered_across_source_changes_until_it_is_closed(app, wait_until):
    results = []
    registration = app.tracking.add_sink(results.append)
    wait_until(lambda: len(results) > 3)
    app.sources.select_demo()
    wait_until(lambda: results[-1].sample.time_s < results[-2].sample.time_s)  # the new source has its own clock
    registration.close()
    result_count = len(results)
    app.sources.select_demo()
    wait_until(lambda: app.tracking.clock.now_s() > 0.5)
    assert len(results) == result_count


def test_a_failing_sink_is_removed_and_tracking_continues_without_losing_a_frame(app, wait_until):
    errors, times_s = [], []
    registration = app.tracking.add_sink(lambda result: 1 / 0, on_error=errors.append)
    app.tracking.frame_tracked.connect(lambda result: times_s.append(result.sample.time_s))
    wait_until(lambda: errors and len(times_s) > 5)
    assert registration.is_closed
    assert errors == ["unexpected ZeroDivisionError: division by zero"]
    np.testing.assert_allclose(np.diff(times_s), 1 / FRAME_RATE_HZ)
