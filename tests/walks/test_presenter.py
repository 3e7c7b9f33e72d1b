def test_a_visitor_plays_and_leaves_and_one_key_resets_the_next(desk):
    desk.launch("demo", "--kiosk", "--camera", "demo")
    for phase, seconds in (
        *(("GREETING", 1), ("CALIBRATING", 1), ("GAME_INTRO", 1), ("GAME", 6)),
        *(("PICTURE_INTRO", 1), ("PICTURE", 1), ("RESULT", 0)),
    ):
        desk.see(f"{phase} for {seconds} s", f"stand-{phase.lower()}")
    desk.until(lambda: "RESULT" not in desk.state["text"])  # the visitor has walked away
    desk.screenshot("stand-attract")
    desk.see("CALIBRATING")
    desk.do("key", "Escape")
    desk.see("GREETING")
    desk.do("key", "ctrl+q")
    desk.ends_well()
    assert [path for path in desk.home.rglob("*") if path.is_file() and ".cache" not in path.parts] == []
