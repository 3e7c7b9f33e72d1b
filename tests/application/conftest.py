from functools import partial

import pytest

from foveate.application import source_controller
from foveate.application.app_controller import AppController
from foveate.application.dispatch import QueueDispatcher
from foveate.application.settings import Settings
from support.window import TIMEOUT_S, FastParticipant


@pytest.fixture
def dispatcher():
    return QueueDispatcher()


@pytest.fixture
def wait_until(dispatcher):
    return partial(dispatcher.run_until, timeout_s=TIMEOUT_S)


@pytest.fixture
def open_app(dispatcher, wait_until, screen, tmp_path, monkeypatch):
    """Creates a controller on the same data directory each time, as restarting the program does."""
    monkeypatch.setattr(source_controller, "list_cameras", list)
    monkeypatch.setattr(source_controller, "SimulatedParticipant", FastParticipant)
    controllers = []

    def create_controller(screen=screen, monitor="Desk monitor", start_demo=True):
        if controllers:
            controllers[-1].close()
        controllers.append(controller := AppController(dispatcher, Settings(tmp_path), screen, monitor))
        if start_demo:
            controller.sources.select_demo()
            wait_until(lambda: controller.tracking.is_tracking)
        return controller

    yield create_controller
    for controller in controllers:
        controller.close()


@pytest.fixture
def app(open_app):
    return open_app()
