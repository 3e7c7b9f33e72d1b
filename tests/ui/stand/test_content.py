import pytest
from PIL import Image
from PySide6.QtCore import QSize

from foveate.application.simulated_visitors import SimulatedVisitors
from foveate.application.stand_controller import StandController
from foveate.application.stand_visit import VisitPhase
from foveate.core.errors import FoveateError
from foveate.ui.common.dispatcher import QtDispatcher
from foveate.ui.stand.content import load_content, load_image
from foveate.ui.stand.stand_stage import StandStage
from support.window import ThrottledClock


def test_the_stand_shows_a_custom_logo_and_the_custom_images_in_rotation(themed_app, wait_until, screen, tmp_path):
    (directory := tmp_path / "images").mkdir()
    Image.new("RGB", (64, 64), "#ff0000").save(directory / "a.png")
    Image.new("RGB", (64, 64), "#0000ff").save(directory / "b.PNG")
    (directory / "notes.txt").touch()
    Image.new("RGB", (90, 30), "#00ff00").save(tmp_path / "logo.png")
    visitors = SimulatedVisitors(screen, clock=ThrottledClock(), frame_rate_hz=5)
    stand = StandController(QtDispatcher(), visitors, screen, "")
    stage = StandStage(stand, load_content([directory], tmp_path / "logo.png", None))
    stage.open_on(themed_app.primaryScreen())

    def get_color_name(x, y):
        image = stage.grab().toImage()
        return image.pixelColor(round(x * image.width()), round(y * image.height())).name()

    try:
        assert get_color_name(0.1, 0.94) == "#00ff00"
        wait_until(lambda: stand.visit)
        for expected in ("#ff0000", "#0000ff"):
            stand.visit._enter_phase(VisitPhase.GAME_INTRO)
            stand.visit._enter_phase(VisitPhase.IMAGE)
            wait_until(lambda expected=expected: get_color_name(0.5, 0.5) == expected)
    finally:
        stage.close()


def test_a_photograph_is_rotated_upright_and_keeps_its_aspect_ratio(qapp, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: rotate by 90 degrees
    Image.new("RGB", (400, 200)).save(tmp_path / "photo.jpg", exif=exif)
    assert load_image(tmp_path / "photo.jpg", QSize(800, 100)).size() == QSize(50, 100)


@pytest.mark.parametrize("argument_index", range(3))
@pytest.mark.parametrize("name", ["missing.png", "text.png", "empty"])
def test_an_unusable_file_is_named_before_the_stand_opens(qapp, tmp_path, argument_index, name):
    (tmp_path / "text.png").write_text("not an image")
    (tmp_path / "empty").mkdir()
    arguments = [[], None, None]
    arguments[argument_index] = tmp_path / name if argument_index else [tmp_path / name]
    with pytest.raises(FoveateError, match=name):
        load_content(*arguments)
