import pytest

from foveate.application import source_controller
from foveate.application.settings import Settings
from foveate.ui.common.theme import Appearance, apply_theme, get_appearance
from foveate.ui.main.main_window import MainWindow
from support.window import TIMEOUT_S, FastParticipant


@pytest.fixture
def themed_app(qapp):
    if not qapp.styleSheet() or get_appearance() != Appearance():
        apply_theme(qapp, Appearance())
    return qapp


@pytest.fixture
def wait_until(qtbot):
    return lambda predicate: qtbot.waitUntil(lambda: bool(predicate()), timeout=1000 * TIMEOUT_S)


@pytest.fixture
def window(qtbot, themed_app, tmp_path, screen, monkeypatch):
    """The main window, without a source. Its demo runs on a simulated clock, and it finds no camera."""
    monkeypatch.setattr(source_controller, "list_cameras", list)
    monkeypatch.setattr(source_controller, "SimulatedParticipant", FastParticipant)
    main_window = MainWindow(Settings(tmp_path / "home"))
    qtbot.addWidget(main_window)
    main_window.monitors.set_size(screen.width_mm, screen.height_mm)
    main_window.show()
    return main_window


@pytest.fixture
def start_source(window, wait_until):
    """Tracks a source in `window`, by default the demo, and returns after its first frame."""

    def start_tracking(source=None):
        sources = window.controller.sources
        sources.select_source(source) if source else sources.select_demo()
        wait_until(lambda: window.tracking.is_tracking)

    return start_tracking
