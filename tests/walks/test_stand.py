VISIT_PHASES = ["GREETING", "CALIBRATING", "GAME_INTRO", "GAME", "IMAGE_INTRO", "IMAGE", "RESULT"]


def test_a_visitor_plays_and_leaves_and_one_key_resets_the_next(desktop):
    desktop.launch("demo", "--kiosk", "--camera", "demo")
    expected = ["IDLE", *VISIT_PHASES, "IDLE", "GREETING", "CALIBRATING"]
    for index, phase in enumerate(expected):
        desktop.wait_until(lambda index=index: len(desktop.state["descriptions"]) > index)
        desktop.take_screenshot(f"stand-{phase.lower()}")
    assert desktop.state["descriptions"][: len(expected)] == expected
    phase_count = len(desktop.state["descriptions"])
    desktop.press_keys("Escape")
    desktop.wait_until(lambda: "GREETING" in desktop.state["descriptions"][phase_count:])
    assert "RESULT" not in desktop.state["descriptions"][phase_count:]
    desktop.press_keys("ctrl+q")
    desktop.assert_clean_exit()
    assert [path for path in desktop.home.rglob("*") if path.is_file() and ".cache" not in path.parts] == []
