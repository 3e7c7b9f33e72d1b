"""Measures the wall time and memory use of a command."""

import os
import subprocess
import sys
import time
from pathlib import Path

# The command is spawned from a minimal intermediate process, because a child inherits its parent's peak memory.
_PEAK_MEMORY_SCRIPT = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss)
sys.exit(bool(status))
"""


def run_foveate(*arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and peak memory in MB (on Linux)."""
    start_s = time.perf_counter()
    peak_kb = subprocess.check_output(
        [sys.executable, "-c", _PEAK_MEMORY_SCRIPT, sys.executable, "-m", "foveate", *map(str, arguments)]
    )
    return time.perf_counter() - start_s, int(peak_kb) / 1024


def get_resident_mb() -> float:
    """This process's current resident memory in MB (on Linux)."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
