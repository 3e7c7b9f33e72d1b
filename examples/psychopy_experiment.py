"""A PsychoPy experiment that sends markers to Foveate and draws its gaze, over LSL.

It runs in PsychoPy's own environment, which also needs pylsl. Start Foveate first, from its environment:

foveate record --profile me.npz --lsl --lsl-markers PsychoPy --seconds 60 -o sessions/P01
"""

import math

import pylsl
from psychopy import core, visual

marker_outlet = pylsl.StreamOutlet(pylsl.StreamInfo("PsychoPy", "Markers", 1, 0, pylsl.cf_string, "psychopy-markers"))
gaze_streams = pylsl.resolve_byprop("name", "Foveate", timeout=10)
if not (gaze_streams and marker_outlet.wait_for_consumers(10)):  # a marker sent before Foveate connects is lost
    raise SystemExit("Foveate is not recording with --lsl --lsl-markers PsychoPy")
gaze_inlet = pylsl.StreamInlet(gaze_streams[0])

window = visual.Window(fullscr=True, color="black", units="norm")
word = visual.TextStim(window)
gaze_dot = visual.Circle(window, radius=0.02, fillColor="skyblue")
for word.text in ("apple", "river", "stone"):
    window.callOnFlip(marker_outlet.push_sample, [word.text])
    clock = core.Clock()
    last_gaze_s = -math.inf
    while clock.getTime() < 2:
        for x, y, *_ in gaze_inlet.pull_chunk()[0]:
            if not math.isnan(x):
                gaze_dot.pos = 2 * x - 1, 1 - 2 * y
                last_gaze_s = clock.getTime()
        word.draw()
        if clock.getTime() - last_gaze_s < 0.1:
            gaze_dot.draw()
        window.flip()
window.close()
core.wait(0.5)  # lets the outlet send the last marker
