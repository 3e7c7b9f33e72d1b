"""Fuzz the parsers for a given time: python tests/fuzz_parsers.py --seconds 600 [NAME_PREFIX...]

The selected parsers run in one process and get equal CPU time. Each distinct failure is printed once, and its input is
saved. The exit status is 1 if there was any.
"""

import argparse
import secrets
import tempfile
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from support.fuzz_targets import TARGET_BUILDERS, FuzzTarget

MAX_INPUT_CPU_S = 5


@dataclass
class FuzzRun:
    name: str
    target: FuzzTarget
    input_count: int = 0
    accepted_count: int = 0
    cpu_s: float = 0.0
    failures: set[str] = field(default_factory=set)

    def run_input(self, seed, output_directory):
        start_s = time.process_time()
        try:
            self.accepted_count += self.target.run_input(seed)
            if time.process_time() - start_s > MAX_INPUT_CPU_S:
                raise TimeoutError(f"seed {seed} took over {MAX_INPUT_CPU_S} s of CPU time")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in a Rust library is not an Exception
            self._report_failure(error, seed, output_directory)
        self.input_count += 1
        self.cpu_s += time.process_time() - start_s

    def _report_failure(self, error, seed, output_directory):
        frame = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename][
            -1
        ]
        signature = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
        if signature not in self.failures:
            self.failures.add(signature)
            path = output_directory / f"{self.name.replace('/', '-')}-{seed}"
            output_directory.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.target.path.read_bytes())
            print(f"{path}: {signature}: {str(error)[:200]!r}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help=", ".join(TARGET_BUILDERS))
    parser.add_argument("--seconds", type=float, default=600, help="wall time in total")
    parser.add_argument("--output", type=Path, default=Path(tempfile.gettempdir(), "foveate-fuzz"))
    arguments = parser.parse_args()
    names = [name for name in TARGET_BUILDERS if name.startswith(tuple(arguments.prefixes))]
    with tempfile.TemporaryDirectory() as root:
        runs = [FuzzRun(name, TARGET_BUILDERS[name](Path(tempfile.mkdtemp(dir=root)))) for name in names]
        deadline_s = time.monotonic() + arguments.seconds
        while time.monotonic() < deadline_s:
            min(runs, key=lambda run: run.cpu_s).run_input(secrets.randbits(48), arguments.output)
    print(f"{'parser':26}{'inputs':>9}{'accepted':>9}{'CPU s':>8}{'failures':>9}")
    for run in runs:
        print(f"{run.name:26}{run.input_count:9}{run.accepted_count:9}{run.cpu_s:8.1f}{len(run.failures):9}")
    return int(any(run.failures for run in runs))


if __name__ == "__main__":
    raise SystemExit(main())
