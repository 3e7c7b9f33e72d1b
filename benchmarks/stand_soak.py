"""Memory use and written files of the stand, over many simulated visitors on a simulated clock.

QT_QPA_PLATFORM=offscreen python benchmarks/stand_soak.py [VISITOR_COUNT]
"""

import os
import sys
import tempfile
from pathlib import Path

from measure import get_resident_mb

FRAME_RATE_HZ = 6


def main(visitor_count: int, home: Path) -> None:
    from foveate.application.simulated_visitors import SimulatedVisitors
    from foveate.application.stand_controller import StandController
    from foveate.application.stand_visit import VisitPhase
    from foveate.core.clock import SimulatedClock
    from foveate.core.screen import Screen
    from foveate.ui.common.dispatcher import QtDispatcher
    from foveate.ui.main.launch import start_qt
    from foveate.ui.stand.content import StandContent
    from foveate.ui.stand.stand_stage import StandStage

    os.chdir(home)
    application = start_qt()
    screen = Screen(480, 270)
    visitors = SimulatedVisitors(screen, clock=SimulatedClock(), frame_rate_hz=FRAME_RATE_HZ)
    stand = StandController(QtDispatcher(), visitors, screen, "")
    stage = StandStage(stand, StandContent())
    stage.open_on(application.primaryScreen())
    scores = []

    def record_visit() -> None:
        if stand.visit and stand.visit.phase is VisitPhase.RESULT:
            scores.append(stand.visit.game.caught_count)
            if len(scores) % max(1, visitor_count // 10) == 0:
                print(f"after {len(scores)} visitors: {get_resident_mb():.0f} MB", flush=True)
            if len(scores) == visitor_count:
                application.exit()

    stand.visit_changed.connect(record_visit)
    application.exec()
    stage.close()
    print(f"planets caught: {min(scores)} to {max(scores)}")
    print("files written:", [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= dict.fromkeys(("HOME", "TMPDIR", "XDG_DATA_HOME"), directory)
        main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(directory))
