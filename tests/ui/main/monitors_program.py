"""Shows targets on a scaled second monitor to the left of the desktop's origin, and then unplugs that monitor."""

import json
import sys
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from foveate.application.settings import Settings
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.clock import SimulatedClock
from foveate.ui.common import monitors
from foveate.ui.main.main_window import MainWindow

application = QApplication([])
window = MainWindow(Settings(Path(sys.argv[1])))
selector = window.setup_step.monitor_selector
report = {"initial_index": selector.currentIndex()}
selector.activated.emit(1)
window.controller.sources.select_source(SimulatedParticipant(window.monitors.current.screen, clock=SimulatedClock()))
while not window.tracking.is_tracking:
    application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
window.controller.start_drift_correction().start()
stage = window.run_stage
image = stage.grab().toImage()
target_columns = [x for x in range(image.width()) if image.pixelColor(x, image.height() // 2).red() > 150]
report |= {
    "geometry": stage.geometry().getRect(),
    "size_px": image.size().toTuple(),
    "target_x": (target_columns[0] + target_columns[-1]) / 2,
    "title": selector.currentText(),
}

window.open_presentation()
window.presentation_stage.start_calibration()
presentation_stages = window.presentation_stage, window.presentation_stage.run_stage
report["presentation_x"] = [shown_stage.geometry().x() for shown_stage in presentation_stages]

second_screen = application.screens()[1]
monitors.QGuiApplication.screens = lambda: [application.primaryScreen()]
application.screenRemoved.emit(second_screen)
report |= {"is_busy": window.controller.is_busy, "title_after_unplugging": selector.currentText()}
window.close()
print(json.dumps(report))
