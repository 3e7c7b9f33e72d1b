import pytest

from foveate import FoveateError
from foveate.analysis.area_catalog import AreaCatalog
from foveate.application.review_areas import AreaEditor
from foveate.session.areas import load_areas
from support.analysis import HALVES, write_areas

RECTANGLE_POINTS = ((0.25, 0.25), (0.5, 0.5))


def create_editor(path, session_files=()):
    return AreaEditor(AreaCatalog.load(path, session_files, ["a", "b", "c"]), "a")


def read_area_keys(path):
    return [area.key for area in load_areas(path)]


def test_every_edit_is_saved_and_can_be_undone_and_redone(tmp_path):
    path = write_areas(tmp_path / "areas.json", [])
    editor = create_editor(path)
    edits = [
        lambda: editor.add_area(RECTANGLE_POINTS),
        lambda: editor.rename_area(editor.areas[0], " eyes "),
        lambda: editor.reshape_area(editor.areas[0], ((0, 0), (1, 1))),
        editor.copy_to_other_stimuli,
        editor.paste_areas,
        editor.remove_selected_area,
        editor.apply_to_all_stimuli,
    ]
    history = [set()]
    for edit in edits:
        edit()
        history.append(set(load_areas(path)))
        assert history[-1] != history[-2]
    assert sorted(read_area_keys(path)) == [("*", "eyes 2"), ("b", "eyes"), ("c", "eyes")]
    for expected in history[-2::-1]:
        editor.undo()
        assert set(load_areas(path)) == expected
    assert not editor.can_undo
    for expected in history[1:]:
        editor.redo()
        assert set(load_areas(path)) == expected


def test_concurrent_editors_of_one_file_preserve_all_edits(tmp_path):
    path = tmp_path / "areas.json"
    first_editor, second_editor = create_editor(path), create_editor(path)
    first_editor.add_area(RECTANGLE_POINTS)
    second_editor.add_area(RECTANGLE_POINTS)
    first_editor.rename_area(first_editor.areas[0], "mine")
    assert read_area_keys(path) == [("a", "mine"), ("a", "Area 2")]
    second_editor.undo()
    assert read_area_keys(path) == [("a", "mine")]


def test_a_duplicate_name_is_rejected(tmp_path):
    editor = create_editor(write_areas(tmp_path / "areas.json", HALVES))
    with pytest.raises(FoveateError, match='named "right"'):
        editor.rename_area(editor.areas[0], "right")
    assert read_area_keys(tmp_path / "areas.json") == [("*", "left"), ("*", "right")]


def test_removing_a_sessions_own_area_changes_its_file_until_it_is_undone(tmp_path):
    session_file = write_areas(tmp_path / "session.json", HALVES[:1])
    editor = create_editor(tmp_path / "areas.json", [session_file])
    editor.select_area("left")
    editor.remove_selected_area()
    assert editor.areas == load_areas(session_file) == []
    editor.undo()
    assert read_area_keys(session_file) == [("*", "left")]


def test_a_corrupt_file_is_never_overwritten(tmp_path):
    editor = create_editor(tmp_path / "areas.json")
    (tmp_path / "areas.json").write_text("{")
    with pytest.raises(FoveateError, match="not valid JSON"):
        editor.add_area(RECTANGLE_POINTS)
    assert (tmp_path / "areas.json").read_text() == "{"
