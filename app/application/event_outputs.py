"""The tables that `foveate pupil` and the event panel write."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

from ..core.files import OutputTransaction, wrap_write_errors
from ..core.table_writing import encode_rows
from ..events.movements import EyeMovement, MovementDetector
from ..events.reading import EventRecording, find_label_file
from ..events.sample import PupilSample
from ..session.outputs import match_prefix, refuse_overwriting

SUMMARY_COLUMNS = (
    *("file", "output", "duration_s", "tracked_fraction", "saccades", "blinks"),
    *("labels", "mean_error_px", "p3", "p5", "p10", "error"),
)
_BATCH_ROW_COUNT = 5000

# Every release's table starts with these columns.
is_sample_table = match_prefix("time_s,x,y,spread_px,closed_probability,")
is_movement_table = match_prefix("kind,start_s,end_s,amplitude_px,")
is_summary_table = match_prefix("file,output,duration_s,tracked_fraction,")


def is_pupil_output(path: Path) -> bool:
    return is_sample_table(path) or is_movement_table(path) or is_summary_table(path)


def get_movements_path(samples_path: Path) -> Path:
    return samples_path.parent / f"{samples_path.stem}_movements.csv"


def list_input_paths(recording: EventRecording, *other_paths: Path | None) -> list[Path | None]:
    """The files that no output of `recording` may replace."""
    return [recording.path, find_label_file(recording), *other_paths]


def write_pupil_tables(
    path: Path, samples: Iterable[PupilSample], input_paths: list[Path | None], force: bool = False
) -> list[EyeMovement]:
    """Write `samples` to `path` and their movements to a sibling file, atomically. Returns the movements.

    `samples` is first read after both files were found to be writable.
    """
    movements_path = get_movements_path(path)
    refuse_overwriting(input_paths, [path], is_sample_table, force)
    refuse_overwriting([*input_paths, path], [movements_path], is_movement_table, force)
    detector = MovementDetector()
    movements: list[EyeMovement] = []

    def encode_samples() -> Iterator[bytes]:
        yield encode_rows(PupilSample._fields, [])
        for batch in batched(samples, _BATCH_ROW_COUNT, strict=False):
            movements.extend(movement for sample in batch for movement in detector.push_sample(sample))
            yield encode_rows(PupilSample._fields, batch, header=False)
        movements.extend(detector.finish())

    with OutputTransaction() as transaction:
        staged_samples_path = transaction.stage(path)
        staged_movements_path = transaction.stage(movements_path)
        with wrap_write_errors(path), staged_samples_path.open("wb") as file:
            file.writelines(encode_samples())
        with wrap_write_errors(movements_path):
            staged_movements_path.write_bytes(encode_rows(EyeMovement._fields, movements))
    return movements
