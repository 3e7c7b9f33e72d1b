from PIL import Image

from foveate import open_session
from foveate.capture.video import VideoFile
from foveate.session.areas import load_areas
from foveate.session.schema import EventKind


def create_image_directory(directory):
    directory.mkdir()
    Image.radial_gradient("L").resize((1600, 900)).save(directory / "gradient.png")
    return directory


def test_two_participants_are_recorded_and_one_is_reviewed_and_exported(desktop):
    output_directory = desktop.directory / "my study"
    desktop.launch("demo")
    desktop.wait_for_text("Simulated participant")
    desktop.find_widget("Pause")  # the event panel changes the layout as it opens
    desktop.click_widget("Close")
    if "StudyPanel" not in desktop.state["positions"]:
        desktop.click_widget("Use")
    desktop.click_widget("Record…")
    desktop.wait_for_text("Between blocks")
    desktop.run_xdotool("type", "P01")
    desktop.fill_field("Save sessions in", output_directory)
    desktop.fill_field("Directory of images", create_image_directory(desktop.directory / "images"))
    desktop.click_widget("Record the screen, for the replay")
    desktop.click_widget("Between blocks")
    desktop.press_keys("Down", "Return")
    desktop.take_screenshot("record-dialog")
    desktop.click_widget("Start")
    desktop.wait_for_text("Ready to record", "record-ready")
    desktop.press_keys("space")
    desktop.find_widget("Mark")
    desktop.press_keys("a")
    desktop.click_widget("Mark")
    desktop.take_screenshot("record-bar")
    desktop.click_widget("Stop")
    desktop.wait_for_text("The session is in", "recorded")
    (first_path,) = output_directory.iterdir()
    session = open_session(first_path)
    assert [event.name for event in session.filter_events(EventKind.MARKER)] == ["key A", "mark"]
    assert [trial.stimulus for trial in session.trials] == ["gradient.png", "Free viewing"]
    assert (session.ending, len(session.filter_events(EventKind.DRIFT_CHECK))) == ("stopped early", 1)
    screen_video = VideoFile(session.trials[1].media_path)
    assert (
        screen_video.frame_px[0] / screen_video.frame_px[1] == session.header.screen_px[0] / session.header.screen_px[1]
    )

    desktop.click_widget("Review it")
    x, y = desktop.find_widget("StimulusView")
    desktop.run_xdotool("mousemove", x - 160, y - 80, "mousedown", 1, "mousemove", x - 40, y + 80, "mouseup", 1)
    desktop.wait_until((first_path / "areas.json").exists)
    desktop.take_screenshot("review")
    assert [(area.stimulus, area.name) for area in load_areas(first_path / "areas.json")] == [
        ("gradient.png", "Area 1")
    ]
    desktop.click_widget("Export")
    desktop.take_screenshot("review-export")
    desktop.press_keys("Down", "Return")
    desktop.find_widget("Save")
    desktop.press_keys("Return")
    desktop.wait_for_text("report.html")
    assert "Area 1" in next(desktop.directory.rglob("*report.html")).read_text("utf-8")
    desktop.press_keys("alt+F4")

    desktop.click_widget("Record…")
    desktop.wait_for_text("Between blocks")
    desktop.run_xdotool("type", "P02")
    desktop.press_keys("Return")
    desktop.wait_for_text("Ready to record")
    desktop.press_keys("space")
    desktop.wait_until(lambda: any(path.stat().st_size for path in output_directory.glob("P02_*/gaze.csv")))
    desktop.process.terminate()  # as at a system shutdown
    desktop.assert_clean_exit()
    (second_path,) = output_directory.glob("P02_*")
    assert open_session(second_path).ending == "stopped early"


def test_the_command_shows_images_full_screen_to_a_camera(desktop):
    image_directory = create_image_directory(desktop.directory / "images")
    desktop.launch("record", "--images", image_directory, "--image-seconds", "2", "--screen-mm", "480x270", "-o", "s")
    desktop.find_widget("SceneStage")
    desktop.press_keys("7")
    desktop.assert_clean_exit()
    session = open_session(desktop.home / "s")
    assert (session.ending, session.filter_events(EventKind.MARKER)[0].name) == ("finished", "key 7")
    assert session.header.screen_px != (1920, 1080)
