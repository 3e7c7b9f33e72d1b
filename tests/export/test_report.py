import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from PIL import Image

from foveate.core.video_writing import write_video

RELEASED_SESSION = Path(__file__).parents[1] / "fixtures" / "session_v1"


class ParsedPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links.extend(value for name, value in attributes if name in ("href", "src"))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_one_page_in_which_user_text_is_escaped(run_cli, recorded_session, tmp_path):
    result = run_cli("report", recorded_session.path, "-o", tmp_path / "report.html")
    assert "Accuracy in the session" in result.stdout
    page = ParsedPage(tmp_path / "report.html")
    assert not set(page.tags) & {"script", "b", "link"}
    assert sum(link.startswith("data:image/") for link in page.links) == 4 + 2  # the heatmaps, and each image once
    assert all(link.startswith(("data:image/", "#")) for link in page.links)
    assert {"<script>alert(1)</script>", "2 &lt;é.png", "Simulated participant"} <= set(page.texts)


def test_an_image_is_embedded_once_however_often_it_was_presented(export, write_session):
    events = [{"time_s": n / 10, "kind": "stimulus", "name": f"{n % 4}", "file": f"{n}.png"} for n in range(20)]
    session = write_session(np.arange(20) / 10, np.full((20, 2), 0.5), events)
    (session.path / "stimuli").mkdir(exist_ok=True)
    for index in range(20):
        Image.new("RGB", (8, 8), (200 * (index % 2), 0, 0)).save(session.path / "stimuli" / f"{index}.png")
    links = ParsedPage(export(session.path, "report")).links
    assert sum(link.startswith("data:image/jpeg") for link in links) == 2


def test_a_screen_recording_is_not_embedded(export, write_session):
    events = [{"time_s": 0, "kind": "stimulus", "name": "Free viewing", "file": "screen.mp4"}]
    session = write_session([0, 0.1], [[0.5, 0.5]] * 2, events)
    (session.path / "stimuli").mkdir(exist_ok=True)
    write_video(session.path / "stimuli" / "screen.mp4", [np.zeros((16, 16, 3), np.uint8)], 10, "")
    assert "data:image/jpeg" in export(session.path, "heatmap", name="heatmap.svg").read_text("utf-8")
    assert "data:image/jpeg" not in export(session.path, "report").read_text("utf-8")


def test_a_report_names_no_file_directory_profile_or_device(run_cli, write_session, tmp_path):
    names = {
        "profile": "Doe",
        "calibrator": "ridge",
        "camera": "Doe's phone",
        "monitor": "Doe",
        "retracked_from": "Doe0",
    }
    events = [{"time_s": 0, "kind": "note", "name": "Doe-PC"}, {"time_s": 0, "kind": "end", "name": "/Doe: disk full"}]
    for code in ("P01", ""):
        session = write_session([0, 0.1], [[0.5, 0.5]] * 2, events, code, f"Doe/Doe{code}", **names)
        shutil.copy(RELEASED_SESSION / "reference.csv", session.path)
        alignment = (RELEASED_SESSION / "reference.json").read_text().replace("export.tsv", "Doe.tsv")
        (session.path / "reference.json").write_text(alignment)
    for path in (tmp_path / "Doe", session.path):
        result = run_cli("report", path, "-o", tmp_path / "report.html")
        text = result.stdout + " ".join(ParsedPage(tmp_path / "report.html").texts)
        assert "against a reference tracker" in text
        assert "Doe" not in text


def test_a_studys_report_has_its_figures_exclusions_and_time_courses(run_cli, biased_study, tmp_path):
    result = run_cli("report", biased_study, "-o", tmp_path / "report.html")
    assert "4; 1 excluded" in result.stdout
    page = ParsedPage(tmp_path / "report.html")
    (methods,) = (text for text in page.texts if "Ward" in text)
    for expected in (
        "4 participants",
        "20.0 Hz (SD 0.0)",
        "480 \u00d7 270 mm",
        "excluded 1 and left 3",
        "in 12 trials",
    ):
        assert expected in methods
    assert "Accuracy in degrees was not measured" in methods
    assert any(text.startswith("excluded: data loss") for text in page.texts)
    assert any(text.startswith("6 trials of 3 participants") for text in page.texts)
    assert page.tags.count("polygon") == 2 * 2  # a confidence band per condition and area


def test_a_report_does_not_state_an_assumed_screen(export, write_session):
    session = write_session(np.arange(9) / 30, np.full((9, 2), 0.5), screen_assumed=True, screen_px_assumed=True)
    text = " ".join(ParsedPage(export(session.path, "report")).texts)
    assert "size unknown" in text
    assert "270 mm" not in text
    assert "1920" not in text
