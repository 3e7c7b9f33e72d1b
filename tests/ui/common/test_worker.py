import threading

from foveate.core.errors import FoveateError
from foveate.ui.common.worker import Worker


def test_the_result_is_computed_in_the_background_and_delivered_on_the_gui_thread(qtbot):
    worker = Worker(lambda report_progress: threading.current_thread())
    deliveries = []
    worker.succeeded.connect(lambda thread: deliveries.append((thread, threading.current_thread())))
    worker.start()
    qtbot.waitUntil(lambda: bool(deliveries), timeout=60_000)
    assert deliveries[0][0] is not deliveries[0][1] is threading.main_thread()


def test_an_error_is_delivered_as_its_message(qtbot):
    def raise_error(report_progress):
        raise FoveateError("a.csv: is empty")

    worker = Worker(raise_error)
    with qtbot.waitSignal(worker.failed, timeout=60_000) as blocker:
        worker.start()
    assert blocker.args == ["a.csv: is empty"]


def test_cancelling_interrupts_the_work_and_suppresses_its_signals(qtbot):
    interrupted = threading.Event()

    def report_forever(report_progress):
        try:
            while not interrupted.wait(0.001):
                report_progress("Reading", 1, 2)
        finally:
            interrupted.set()

    worker = Worker(report_forever)
    with qtbot.waitSignal(worker.progressed, timeout=60_000) as blocker:
        worker.start()
    assert blocker.args == ["Reading", 0.5]
    with qtbot.assertNotEmitted(worker.succeeded, wait=50), qtbot.assertNotEmitted(worker.failed):
        worker.cancel()
        qtbot.waitUntil(interrupted.is_set, timeout=60_000)
