"""Creates a study directory from a bundled template."""

import shutil
from enum import StrEnum
from importlib.resources import files
from pathlib import Path

from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors


class StudyTemplate(StrEnum):
    BLANK = "blank"
    EXAMPLE = "example"
    TOBIIGAZE = "tobiigaze"


def create_study(directory: Path, template: StudyTemplate) -> None:
    """`directory` may exist, but none of the template's files may."""
    template_directory = Path(str(files("foveate.assets") / "studies" / template))
    sources = {directory / path.relative_to(template_directory): path for path in template_directory.rglob("*.*")}
    with wrap_write_errors(directory), OutputTransaction() as transaction:
        for destination, source in sorted(sources.items(), reverse=True):
            if destination.exists():
                raise FoveateError(f"{destination}: already exists, and a new study never overwrites files")
            shutil.copyfile(source, transaction.stage(destination, exclusive=True))
