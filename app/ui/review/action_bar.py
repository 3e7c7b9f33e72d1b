"""The review's menus: export, attach a reference, retrack. Each action runs in the background."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QMessageBox, QProgressBar, QPushButton, QWidget

from ...analysis.session_analysis import SessionAnalysis
from ...application import review_actions
from ...application.review import ReviewState
from ...core.progress import ProgressCallback
from ...export.formats import DEFAULT_BIDS_TASK, ExportFormat
from ...export.options import ExportOptions
from ...session.file_names import LSL_GAZE
from ..common.widgets import create_button, create_row, format_sentence
from ..common.worker import Worker
from .reference_panel import MAX_OFFSET_S

RESAMPLING_STEP_MS = 20
MAX_DISPLAYED_WARNING_COUNT = 3


@dataclass(frozen=True)
class _MenuEntry:
    title: str
    export_format: ExportFormat
    file_name: str | None  # None for a directory
    step_ms: int | None = None
    uses_selection: bool = False


_EXPORT_GROUPS = (
    (
        _MenuEntry("Report (HTML)", ExportFormat.REPORT, "report.html"),
        _MenuEntry("Trials and areas (CSV)", ExportFormat.TRIALS, "trials.csv"),
        _MenuEntry("Time course of the group (CSV)", ExportFormat.TIMECOURSE, "timecourse.csv"),
        _MenuEntry("Time bins of each trial (CSV)", ExportFormat.BINS, "bins.csv"),
        _MenuEntry("Data quality (CSV)", ExportFormat.QUALITY, "quality.csv"),
    ),
    (
        _MenuEntry("This heatmap (PNG or SVG)", ExportFormat.HEATMAP, "heatmap.png", uses_selection=True),
        _MenuEntry("These scanpaths (PNG or SVG)", ExportFormat.SCANPATH, "scanpath.png", uses_selection=True),
        _MenuEntry("This replay (MP4)", ExportFormat.REPLAY, "replay.mp4", uses_selection=True),
    ),
    (
        _MenuEntry("Frames (CSV)", ExportFormat.CSV, "gaze.csv"),
        _MenuEntry(f"Every {RESAMPLING_STEP_MS} ms (CSV)", ExportFormat.CSV, "resampled.csv", RESAMPLING_STEP_MS),
        _MenuEntry("Fixations (CSV)", ExportFormat.FIXATIONS, "fixations.csv"),
        _MenuEntry("Events (CSV)", ExportFormat.EVENTS, "events.csv"),
        _MenuEntry("Tobii-style (TSV)", ExportFormat.TOBII, "tobii.tsv"),
        _MenuEntry("ETDQualitizer (TSV)", ExportFormat.ETDQ, "etdq.tsv"),
    ),
    (
        _MenuEntry("BIDS data set", ExportFormat.BIDS, None),
        _MenuEntry("Faces, in the MPIIFaceGaze layout", ExportFormat.MPIIFACEGAZE, None),
        _MenuEntry("Faces, in the GazeCapture layout", ExportFormat.GAZECAPTURE, None),
    ),
)


class ActionBar(QWidget):
    message_posted = Signal(str, bool)  # the arguments of `MessageBanner.show_message`
    reference_changed = Signal()
    retracked = Signal(object)  # the new session's path

    def __init__(self, state: ReviewState, model: Path | None) -> None:
        super().__init__()
        self._state = state
        self._model = model
        self._session: SessionAnalysis | None = None
        self._video_directory: Path | None = None
        study = state.analysis.study
        self._study_path = (study.sessions[0].path if len(study.sessions) == 1 else study.path).resolve()
        self._worker = Worker()
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.hide()
        self.reference_button, menu = _create_menu_button("Reference")
        menu.addAction("Import a Tobii export…", lambda: self._choose_reference(asks_offset=False))
        menu.addAction("Import a Tobii export at a given offset…", lambda: self._choose_reference(asks_offset=True))
        self._lsl_action = menu.addAction("Align the gaze recorded from LSL", self._align_lsl_reference)
        self.retrack_button, menu = _create_menu_button("Track again")
        menu.addAction("Calibrated on its own tasks, or as recorded", lambda: self.retrack(None, model))
        menu.addAction("With another profile…", self._choose_profile)
        menu.addAction("With another model…", self._choose_model)
        self.export_button, menu = _create_menu_button("Export", primary=True)
        for group in _EXPORT_GROUPS:
            menu.addSeparator()
            for entry in group:
                menu.addAction(f"{entry.title}…", partial(self._choose_export, entry))
        self.setLayout(create_row(self._progress_bar, self.reference_button, self.retrack_button, self.export_button))

    def show_session(self, session: SessionAnalysis | None) -> None:
        """`session` is the selected session, or None unless exactly one is selected."""
        self._session = session
        self._video_directory = self._state.analysis.find_video_directory(session) if session else None
        self.export_button.setEnabled(self._state.is_complete)
        self.reference_button.setEnabled(session is not None)
        self.reference_button.setToolTip("" if session else "Choose one participant.")
        self.retrack_button.setEnabled(self._video_directory is not None)
        self.retrack_button.setToolTip("" if self._video_directory else "Needs one session with a face video.")
        self._lsl_action.setVisible(session is not None and (session.path / LSL_GAZE).exists())

    def export(self, export_format: ExportFormat, output: Path, options: ExportOptions | None = None) -> None:
        def announce_export(warnings: list[str]) -> None:
            sentences = [f"Saved {output}.", *map(format_sentence, warnings[:MAX_DISPLAYED_WARNING_COUNT])]
            if len(warnings) > MAX_DISPLAYED_WARNING_COUNT:
                sentences.append(f"{len(warnings) - MAX_DISPLAYED_WARNING_COUNT} more warnings are not shown.")
            self.message_posted.emit(" ".join(sentences), bool(warnings))

        arguments = self._state.analysis, export_format, output, options or ExportOptions()
        self._start_worker(partial(review_actions.export_study, *arguments), announce_export)

    def import_reference(self, tobii_path: Path | None, offset_s: float | None = None) -> None:
        if session := self._session:
            self._change_reference(lambda: review_actions.import_reference(session, tobii_path, offset_s))

    def apply_reference_shift(self) -> None:
        shift_s = self._state.reference_shift_s
        if session := self._session:
            self._change_reference(lambda: review_actions.shift_session_reference(session, shift_s))

    def retrack(self, profile: Path | None, model: Path | None) -> None:
        if directory := self._video_directory:
            self._start_worker(partial(review_actions.retrack_session, directory, profile, model), self.retracked.emit)

    def cancel(self) -> None:
        self._worker.cancel()

    def _change_reference(self, apply_change: Callable[[], None]) -> None:
        self._start_worker(lambda _: apply_change(), lambda _: self.reference_changed.emit())

    def _ask_for_file(self, name_filter: str) -> Path | None:
        file_name = QFileDialog.getOpenFileName(
            self, "Open", str(self._study_path.parent), f"{name_filter};;All files (*)"
        )[0]
        return Path(file_name) if file_name else None

    def _confirm_new_reference(self) -> bool:
        if not (self._session and self._session.quality.comparison):
            return True
        answer = QMessageBox.question(self, "Reference", "This session already has a reference. Replace it?")
        return answer == QMessageBox.StandardButton.Yes

    def _choose_reference(self, asks_offset: bool) -> None:
        if not (self._confirm_new_reference() and (path := self._ask_for_file("Tobii export (*.tsv *.csv *.txt)"))):
            return
        if not asks_offset:
            self.import_reference(path)
            return
        prompt = "Session time minus the export's time, in seconds. You can adjust it afterwards."
        offset_s, is_accepted = QInputDialog.getDouble(self, "Reference", prompt, 0, -MAX_OFFSET_S, MAX_OFFSET_S, 3)
        if is_accepted:
            self.import_reference(path, offset_s)

    def _align_lsl_reference(self) -> None:
        if self._confirm_new_reference():
            self.import_reference(None)

    def _choose_profile(self) -> None:
        if profile := self._ask_for_file("Profile (*.npz)"):
            self.retrack(profile, self._model)

    def _choose_model(self) -> None:
        if model := self._ask_for_file("Model (*.onnx)"):
            self.retrack(None, model)

    def _choose_export(self, entry: _MenuEntry) -> None:
        options = ExportOptions(step_ms=entry.step_ms)
        if entry.uses_selection:
            options = replace(options, trial_filter=self._state.get_effective_filter())
        if entry.file_name:
            name = QFileDialog.getSaveFileName(self, "Export", f"{self._study_path}_{entry.file_name}")[0]
            options = replace(options, force=True)  # the dialog asks before it accepts an existing file
        else:
            name = QFileDialog.getExistingDirectory(self, "The data set's directory", str(self._study_path.parent))
        if name and entry.export_format is ExportFormat.BIDS:
            task, is_accepted = QInputDialog.getText(self, "Export to BIDS", "The task's name", text=DEFAULT_BIDS_TASK)
            name = name if is_accepted else ""
            options = replace(options, task=task)
        if name:
            self.export(entry.export_format, Path(name), options)

    def _start_worker(self, work: Callable[[ProgressCallback], object], on_success: Callable[[Any], None]) -> None:
        self._worker = Worker(work)
        self._worker.succeeded.connect(self._show_idle)
        self._worker.succeeded.connect(on_success)
        self._worker.failed.connect(self._show_idle)
        self._worker.failed.connect(lambda message: self.message_posted.emit(format_sentence(message), True))
        self._worker.progressed.connect(self._show_progress)
        self.message_posted.emit("", False)
        self.setEnabled(False)
        self._progress_bar.setRange(0, 0)
        self._progress_bar.show()
        self._worker.start()

    def _show_progress(self, _: str, fraction: float) -> None:
        self._progress_bar.setRange(0, 100)
        self._progress_bar.setValue(round(100 * fraction))

    def _show_idle(self) -> None:
        self.setEnabled(True)
        self._progress_bar.hide()


def _create_menu_button(title: str, primary: bool = False) -> tuple[QPushButton, QMenu]:
    button = create_button(f"{title}  ▾", primary)
    menu = QMenu(button)
    button.setMenu(menu)
    return button, menu
