"""Opens the stand."""

from collections.abc import Sequence
from pathlib import Path

from ...application.settings import Settings
from ...application.simulated_visitors import SimulatedVisitors
from ...application.stand_controller import StandController
from ...capture.source import FrameSource
from ...core.directories import DATA_DIRECTORY
from ...core.power import keep_display_awake
from ..common.dispatcher import QtDispatcher
from ..common.monitors import MonitorSelection
from ..main import launch
from .content import load_content
from .stand_stage import StandStage


def run_stand(
    source: FrameSource | None,
    model: Path | None,
    pupil_model: Path | None,
    image_paths: Sequence[Path],
    logo_path: Path | None,
    event_path: Path | None,
) -> None:
    """Without `source`, the visitors are simulated."""
    application = launch.start_qt()
    content = load_content(image_paths, logo_path, event_path)
    monitors = MonitorSelection(Settings(DATA_DIRECTORY))
    monitor = monitors.current
    source = source or SimulatedVisitors(monitor.screen)
    stand = StandController(QtDispatcher(), source, monitor.screen, monitor.identifier, model)
    stage = StandStage(stand, content, pupil_model)

    def apply_monitor() -> None:
        stand.sources.set_screen(monitors.current.screen, monitors.current.identifier)
        stage.open_on(monitors.current.qt_screen)

    monitors.changed.connect(apply_monitor)
    stage.open_on(monitor.qt_screen)
    with keep_display_awake():
        application.exec()
    stage.close()
