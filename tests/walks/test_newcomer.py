from foveate.calibration.store import ProfileStore


def test_from_no_camera_to_a_saved_calibration_that_is_restored_at_the_next_start(desktop):
    unplugged_flag = desktop.directory / "unplugged"
    unplugged_flag.touch()
    desktop.launch()
    desktop.wait_for_text("No camera was found", "no-camera")
    unplugged_flag.unlink()
    desktop.wait_for_text("Which camera?", "guide-camera")
    desktop.press_keys("Return")
    desktop.wait_for_text("Which monitor?", "guide-monitor")
    desktop.press_keys("Return")
    desktop.wait_for_text("-inch screen")
    width_mm = int(desktop.state["text"].partition(" \u00d7 ")[0].split()[-1])
    desktop.press_keys("Right", "Right", "Right")
    desktop.wait_for_text(f"{width_mm + 3} \u00d7", "guide-size")
    desktop.click_widget("Next")
    desktop.wait_for_text("The light and the frame rate are good", "guide-seat")
    desktop.find_widget("Quick calibration, 20 s")
    desktop.press_keys("shift+Tab", "space")  # the quick calibration
    desktop.wait_for_text("Space to start", "quick-start")
    desktop.press_keys("space")
    desktop.take_screenshot("quick-task")
    desktop.wait_for_text("Calibrated. Held-out error", "calibrated")
    desktop.press_keys("alt+a")
    desktop.wait_for_text("Space to start")
    desktop.press_keys("space")
    desktop.wait_for_text("Good accuracy", "result")
    desktop.run_xdotool("type", "Mine")
    desktop.press_keys("Return")
    desktop.wait_for_text("Calibrated. Accuracy")
    desktop.click_widget("Gaze bubble on the desktop")
    desktop.find_widget("Bubble")
    desktop.take_screenshot("window")

    unplugged_flag.touch()
    desktop.wait_for_text("may have been unplugged", "unplugged")
    assert "Bubble" not in desktop.state["positions"]
    unplugged_flag.unlink()
    desktop.wait_for_text("Accuracy ")
    desktop.click_widget("Show gaze full screen")
    desktop.find_widget("GazeStage")
    desktop.take_screenshot("full-screen")
    desktop.press_keys("Escape")
    desktop.find_widget("Bubble")
    desktop.press_keys("alt+F4")
    desktop.assert_clean_exit()
    entries = ProfileStore(desktop.home / ".local/share/foveate/profiles").list_profiles()
    assert [entry.name for entry in entries] == ["Mine", "Quick, Simulated camera"]

    desktop.launch()
    desktop.wait_for_text("Accuracy ")
    assert "Which camera?" not in desktop.state["text"]
    desktop.find_widget("Bubble")
    (desktop.directory / "dim").touch()
    desktop.wait_for_text("Your face is dim", "advice")
    (desktop.directory / "dim").rename(desktop.directory / "eyes_closed")
    desktop.press_keys("alt+d")
    desktop.wait_for_text("Space to start", "drift-start")
    desktop.press_keys("space")
    desktop.wait_for_text("Paused: eyes closed", "drift-paused")
    (desktop.directory / "eyes_closed").unlink()
    desktop.wait_for_text("° off", "drift-corrected")


def test_the_demo_tracks_and_closes_cleanly(desktop):
    desktop.launch("demo", realtime=True)
    desktop.wait_for_text("fps", "demo")
    desktop.press_keys("alt+F4")
    desktop.assert_clean_exit()
