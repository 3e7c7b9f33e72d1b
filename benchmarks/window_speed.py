"""Start-up time, frame rate and longest event-loop stall of the window and of each presenter page.

The window tracks the simulated participant. Run it on an idle machine:
xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/window_speed.py [EVENT_FILE]
"""

import time

START_S = time.perf_counter()


def main() -> None:
    import resource
    import sys
    import tempfile
    from pathlib import Path

    from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

    from foveate.application.calibration_run import make_quick_plan, make_validated_plan
    from foveate.application.settings import Settings
    from foveate.calibration.method import Method
    from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
    from foveate.ui.main.launch import start_qt
    from foveate.ui.main.main_window import MainWindow

    application = start_qt()
    directory = tempfile.TemporaryDirectory()
    window = MainWindow(Settings(Path(directory.name)))
    window.controller.sources.select_demo()
    window.show()
    application.processEvents()
    print(f"window shown after {time.perf_counter() - START_S:.1f} s")

    loop = QEventLoop()
    tick_times_s = [time.perf_counter()]
    frame_times_s = []
    tick_timer = QTimer(interval=10, timerType=Qt.TimerType.PreciseTimer)
    tick_timer.timeout.connect(lambda: tick_times_s.append(time.perf_counter()))
    tick_timer.start()

    def get_longest_stall_ms() -> float:
        return 1000 * max(map(float.__sub__, tick_times_s[1:], tick_times_s, strict=False), default=0)

    def count_frame(_: object = None) -> None:
        frame_times_s.append(time.perf_counter())

    def measure_interval(title: str, duration_s: int) -> None:
        frame_times_s.clear()
        tick_times_s[:] = [time.perf_counter()]
        start_cpu_s = time.process_time()
        QTimer.singleShot(1000 * duration_s, loop.quit)
        loop.exec()
        print(
            f"{title}: {len(frame_times_s) / duration_s:.1f} frames a second, "
            f"{(time.process_time() - start_cpu_s) / duration_s:.2f} cores, "
            f"longest stall {get_longest_stall_ms():.0f} ms, "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
            flush=True,
        )

    window.tracking.started.connect(loop.quit)
    loop.exec()
    print(f"tracking after {time.perf_counter() - START_S:.1f} s, longest stall {get_longest_stall_ms():.0f} ms")
    window.tracking.frame_tracked.connect(count_frame)
    measure_interval("webcam alone", 10)
    window.event_panel.open(Path(sys.argv[1]) if sys.argv[1:] else SAMPLE_RECORDING_PATH)
    measure_interval("while the panel opens a file", 5)
    measure_interval("while the panel plays", 15)
    window.controller.start_calibration(make_validated_plan(make_quick_plan().tasks, Method.FPGC_CNN)).start()
    measure_interval("while it plays during a calibration", 19)
    measure_interval("while FPGC-CNN trains too, and accuracy is checked", 25)

    class PaintCounter(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            if event.type() is QEvent.Type.Paint:
                count_frame()
            return False

    window.tracking.frame_tracked.disconnect(count_frame)
    window.open_presentation()
    stage = window.presentation_stage
    paint_counter = PaintCounter()
    stage.installEventFilter(paint_counter)
    for index, duration_s in enumerate((10, 42, 25, 10, 10, 10)):
        if index == 1:
            stage.start_calibration()
        stage.show_page(index)
        measure_interval(f"presenter page {index + 1}, painted", duration_s)
    window.close()


if __name__ == "__main__":
    main()
