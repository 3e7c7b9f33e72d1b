import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from foveate.session.areas import AreaShape, load_areas
from foveate.ui.common.canvas import map_point
from foveate.ui.review.area_editor import AreaEditorWindow

LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def editor_window(qtbot, tmp_path):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "square.png")
    window = AreaEditorWindow(tmp_path / "areas.json", {"square.png": tmp_path / "square.png", "Free viewing": None})
    qtbot.addWidget(window)
    window.show()
    qtbot.waitUntil(lambda: window.view.figure.aspect_ratio == 1, timeout=60_000)
    return window


def map_to_view(view, point):
    return map_point(view.get_stimulus_outline(), *point).toPoint()


def drag_mouse(qtbot, view, start, end):
    qtbot.mousePress(view, LEFT_BUTTON, pos=map_to_view(view, start))
    qtbot.mouseRelease(view, LEFT_BUTTON, pos=map_to_view(view, end))


def test_an_ellipse_is_drawn_moved_resized_and_restored(qtbot, editor_window, tmp_path):
    view, panel = editor_window.view, editor_window.area_panel

    def assert_bounds(*expected):
        (area,) = load_areas(tmp_path / "areas.json")
        assert (area.stimulus, area.shape) == ("square.png", AreaShape.ELLIPSE)
        assert area.bounds == pytest.approx(expected, abs=0.01)

    panel.shape_buttons[AreaShape.ELLIPSE].click()
    drag_mouse(qtbot, view, (0.4, 0.3), (0.1, 0.1))
    assert_bounds(0.1, 0.1, 0.3, 0.2)
    drag_mouse(qtbot, view, (0.25, 0.2), (0.55, 0.3))
    assert_bounds(0.4, 0.2, 0.3, 0.2)
    drag_mouse(qtbot, view, (0.4, 0.4), (0.3, 0.9))
    assert_bounds(0.3, 0.2, 0.4, 0.7)
    panel.undo_button.click()
    assert_bounds(0.4, 0.2, 0.3, 0.2)
    panel.redo_button.click()
    assert_bounds(0.3, 0.2, 0.4, 0.7)
    drag_mouse(qtbot, view, (0.05, 0.95), (0.05, 0.95))
    assert not panel.remove_button.isEnabled()
    drag_mouse(qtbot, view, (0.5, 0.5), (0.5, 0.5))
    panel.remove_button.click()
    assert load_areas(tmp_path / "areas.json") == []


def test_a_polygon_is_drawn_reshaped_renamed_and_copied(qtbot, editor_window, tmp_path):
    view, panel = editor_window.view, editor_window.area_panel
    panel.shape_buttons[AreaShape.POLYGON].click()
    for point in ((0.1, 0.1), (0.9, 0.1), (0.6, 0.8), (0.1, 0.1)):
        qtbot.mouseClick(view, LEFT_BUTTON, pos=map_to_view(view, point))
    drag_mouse(qtbot, view, (0.6, 0.8), (0.3, 0.7))
    panel.table.item(0, 0).setText("<b>nose")
    copy_action, paste_action, *_ = panel.copy_button.menu().actions()
    copy_action.trigger()
    editor_window.stimulus_list.setCurrentRow(1)
    paste_action.trigger()
    original_area, copied_area = load_areas(tmp_path / "areas.json")
    assert (original_area.key, copied_area.key) == (("square.png", "<b>nose"), ("Free viewing", "<b>nose"))
    assert np.array(copied_area.points) == pytest.approx(np.array([(0.1, 0.1), (0.9, 0.1), (0.3, 0.7)]), abs=0.01)


def test_a_rectangle_snaps_to_the_edges_and_the_centre(qtbot, editor_window, tmp_path):
    drag_mouse(qtbot, editor_window.view, (-0.01, 0.003), (0.497, 1.01))
    assert load_areas(tmp_path / "areas.json")[0].bounds == (0, 0, 0.5, 1)


def test_a_file_that_cannot_be_saved_is_reported(qtbot, editor_window, tmp_path):
    (tmp_path / "areas.json").mkdir()
    drag_mouse(qtbot, editor_window.view, (0.1, 0.1), (0.4, 0.4))
    assert "areas.json: cannot be" in editor_window.banner.text()
    assert editor_window.area_panel.table.rowCount() == 0
