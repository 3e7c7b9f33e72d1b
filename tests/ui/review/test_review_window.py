import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from foveate import open_session
from foveate.application import review
from foveate.export.formats import ExportFormat
from foveate.session.areas import load_areas
from foveate.session.reference.attached import load_comparison
from foveate.ui.review.launch import open_review
from foveate.ui.review.review_window import ReviewWindow
from support.analysis import read_rows, write_biased_study

WAIT_OPTIONS = {"timeout": 60_000}


@pytest.fixture
def session_path(recorded_session, tmp_path):
    return shutil.copytree(recorded_session.path, tmp_path / "copy")


def select_item(combo_box, text):
    combo_box.setCurrentIndex(combo_box.findText(text))
    combo_box.activated.emit(combo_box.currentIndex())


def test_a_drag_before_the_results_have_loaded_draws_an_area_and_the_replay_runs(
    qtbot, open_page, wait_for_results, session_path
):
    page = open_page(session_path)
    wait_for_results(page)
    select_item(page.selection_bar.stimulus_box, "Whole session")
    select_item(page.selection_bar.stimulus_box, "2 &lt;é.png")
    view = page.view
    assert page.results is None
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=view.rect().center())
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton, pos=view.rect().center() + QPoint(60, 60))
    (area,) = load_areas(session_path / "areas.json")
    assert area.stimulus == "2 &lt;é.png"
    assert area.bounds[:3] == pytest.approx((0.5, 0.5, area.bounds[3]), abs=0.01)  # the image is square
    wait_for_results(page)
    assert page.area_panel.table.item(0, 1).text().endswith(" s")

    page.playback.speed_box.setCurrentText("4\u00d7")
    page.playback.play_button.click()
    assert page.playback.time_s == 0
    qtbot.waitUntil(lambda: not page.playback.is_playing, **WAIT_OPTIONS)
    assert view.elapsed_s == page.results.trials[0].duration_s


def test_a_reference_is_attached_displayed_with_the_face_and_shifted_manually(
    qtbot, open_page, wait_for_results, session_path, tmp_path
):
    page = open_page(session_path)
    panel = page.reference_panel
    page.action_bar.export(ExportFormat.TOBII, tmp_path / "own.tsv")
    qtbot.waitUntil(lambda: "Saved" in page.banner.text(), **WAIT_OPTIONS)
    page.action_bar.import_reference(tmp_path / "missing.tsv")
    qtbot.waitUntil(lambda: "missing.tsv: cannot be read" in page.banner.text(), **WAIT_OPTIONS)
    page.action_bar.import_reference(tmp_path / "own.tsv", offset_s=0.5)
    qtbot.waitUntil(lambda: panel.offset_box.isVisible() and not panel.face_view.media.image.isNull(), **WAIT_OPTIONS)
    assert panel.offset_box.value() == 0.5
    misaligned_comparison = load_comparison(open_session(session_path))

    panel.offset_box.setValue(0)
    session = page.results.traces.session
    curve = page.timeline.reference_curves[0]
    qtbot.waitUntil(lambda: np.isclose(session.time_s, curve.getData()[0][0], atol=1e-3).any(), **WAIT_OPTIONS)
    assert load_comparison(session) == misaligned_comparison
    panel.apply_button.click()
    qtbot.waitUntil(lambda: page.state.reference_shift_s == 0, **WAIT_OPTIONS)
    wait_for_results(page)
    assert load_comparison(session).offset_s == panel.offset_box.value() == 0
    assert load_comparison(session).mean_error_cm < misaligned_comparison.mean_error_cm / 2


def test_retracking_opens_the_new_session(qtbot, open_page, session_path):
    lines = (session_path / "gaze.csv").read_bytes().splitlines(keepends=True)
    (session_path / "gaze.csv").write_bytes(b"".join(lines[:20]))
    (session_path / "face_frames.csv").unlink(missing_ok=True)
    open_page(session_path).action_bar.retrack(session_path / "profile-2.npz", None)
    qtbot.waitUntil(
        lambda: len(ReviewWindow.open_windows) == 2 and bool(ReviewWindow.open_windows[1].page), **WAIT_OPTIONS
    )
    analysis = ReviewWindow.open_windows[1].page.state.analysis
    (session,) = analysis.sessions
    assert (session.path.name, session.header.calibrator) == ("copy_2", "offset")
    assert analysis.find_video_directory(session) == session_path


def test_a_study_is_reviewed_as_a_group_and_by_participant(
    qtbot, open_page, wait_for_results, write_session, tmp_path, monkeypatch
):
    monkeypatch.setattr(review, "PREVIEW_PARTICIPANT_COUNT", 2)
    page = open_page(write_biased_study(write_session))
    select_item(page.selection_bar.stimulus_box, "red.png")
    qtbot.waitUntil(lambda: page.state.is_complete and page.is_up_to_date, **WAIT_OPTIONS)
    assert page.summary_label.text().startswith("6 trials of 3 participants")
    assert page.area_panel.table.item(0, 1).text() == "1.47 s"
    assert page.time_course_plot.isVisible()
    assert page.quality_panel.table.item(3, 3).text() == "excluded"

    page.quality_panel.tracked_box.setValue(20)
    wait_for_results(page)
    assert page.summary_label.text().startswith("8 trials of 4 participants")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "trials.csv"), ""))
    next(action for action in page.action_bar.export_button.menu().actions() if "Trials" in action.text()).trigger()
    qtbot.waitUntil(lambda: "Saved" in page.banner.text(), **WAIT_OPTIONS)
    assert {row["excluded"] for row in read_rows(tmp_path / "trials.csv")} == {"0"}

    select_item(page.selection_bar.participant_box, "P3")
    select_item(page.selection_bar.trial_box, "Trial 3, at 4 s")
    wait_for_results(page)
    assert page.area_panel.table.item(0, 1).text() == "1.65 s"
    assert page.timeline.isVisible()


def test_a_damaged_session_is_named_and_the_others_are_shown(open_page, write_session):
    study_path = write_biased_study(write_session)
    (study_path / "P2" / "gaze.csv").write_text("damaged\n")
    page = open_page(study_path)
    assert [participant.code for participant in page.state.analysis.participants] == ["P1", "P3", "P4"]
    assert "P2" in page.banner.text()


def test_a_directory_without_sessions_is_reported(qtbot, open_page, run_cli, tmp_path):
    window = open_review(tmp_path)
    qtbot.waitUntil(lambda: "holds no sessions" in window.status_label.text(), **WAIT_OPTIONS)
    assert run_cli("review", tmp_path).returncode == 1
