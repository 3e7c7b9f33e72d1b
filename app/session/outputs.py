"""Checks that a command overwrites only its own earlier output."""

import os
import stat
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from pathlib import Path

from ..core.errors import FoveateError
from ..core.files import wrap_write_errors
from .file_names import HEADER, SESSION_FILE_PATTERNS

type OutputRecognizer = Callable[[Path], bool]


def match_prefix(prefix: str | bytes) -> OutputRecognizer:
    """Recognize a command's output by its first bytes, such as a table's header."""
    expected = prefix.encode() if isinstance(prefix, str) else prefix

    def has_prefix(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(expected)) == expected

    return has_prefix


def refuse_overwriting(
    inputs: Iterable[Path | None],
    outputs: Iterable[Path | None],
    is_own_output: OutputRecognizer,
    force: bool = False,
) -> None:
    """Raise FoveateError unless every output may be written.

    An input, another output or a session's file is always refused, under any name. Without `force`, so is an existing
    file that is write-protected, or that `is_own_output` does not recognize as this command's earlier output.
    """
    used_paths = {_identify_file(path): path for path in filter(None, inputs)}
    for output in filter(None, outputs):
        if str(output) == "-":
            raise FoveateError("the output must be a file name, not - (standard output)")
        if _is_session_file(output):
            raise FoveateError(f"{output}: is part of a session, which is never overwritten; choose another name")
        if (identity := _identify_file(output)) in used_paths:
            raise FoveateError(f"{output}: writing it would destroy {used_paths[identity]}; choose another name")
        used_paths[identity] = output
        if not force:
            _check_file_replaceable(output, is_own_output)


def _check_file_replaceable(path: Path, is_own_output: OutputRecognizer) -> None:
    with wrap_write_errors(path):
        if not path.is_file():
            return
        file_status = path.stat()
        if not file_status.st_mode & stat.S_IWUSR:
            raise FoveateError(f"{path}: is write-protected; choose another name, or pass --force")
        if file_status.st_size and not is_own_output(path):
            raise FoveateError(
                f"{path}: exists, and this command did not write it; choose another name, or pass --force"
            )


def _is_session_file(path: Path) -> bool:
    resolved_path = Path(os.path.realpath(path))
    return any(
        (candidate.parent / HEADER).exists()
        and any(fnmatch(candidate.name.lower(), name) for name in SESSION_FILE_PATTERNS)
        for candidate in (resolved_path, resolved_path.parent)
    )


def _identify_file(path: Path) -> object:
    """A value that is equal for all names of one file."""
    try:
        file_status = path.stat()
    except OSError:  # it does not exist yet, or is inaccessible, which the code that opens it reports
        return os.path.normcase(os.path.realpath(path))
    return file_status.st_dev, file_status.st_ino
