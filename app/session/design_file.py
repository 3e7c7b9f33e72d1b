"""Reads and formats study.toml. Every error names the line."""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from ..core.errors import FoveateError
from ..core.files import read_text
from ..core.migrations import STUDY_FORMAT
from .design import StudyDesign

MAX_FILE_BYTES = 2_000_000  # 10,000 trials are about 1 MB
# One of these completes a document that was truncated at the end of a line.
_TERMINATORS = ("", "]", '"""', "'''", "}]", "]}]", "}}]", "}", "]}", "]]")

type KeyPath = Sequence[str | int]


class DesignError(FoveateError):
    """An invalid value in a study design. `key_path` is its location, such as ("steps", 2, "duration_s")."""

    def __init__(self, key_path: KeyPath, cause: str) -> None:
        singular_names = {"steps": "step", "trials": "trial"}
        parts: list[str] = []
        for key in key_path:
            if isinstance(key, str):
                parts.append(key[:60])
            elif parts[-1] in singular_names:
                parts[-1] = f"{singular_names[parts[-1]]} {key + 1}"
        super().__init__(f"{', '.join(parts)}: {cause}" if parts else cause)
        self.key_path = key_path


@dataclass(frozen=True)
class DesignFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> DesignFile:
        return cls(path, read_text(path, MAX_FILE_BYTES))

    def parse_design(self) -> StudyDesign:
        try:
            content = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise FoveateError(f"{self.path}: line {error.lineno}: is not valid TOML: {error.msg}") from error
        except (RecursionError, ValueError) as error:
            raise FoveateError(f"{self.path}: is not valid TOML: a value is too deeply nested or too long") from error
        try:
            return validate_design(content)
        except DesignError as error:
            raise self.add_location(error) from error

    def add_location(self, error: DesignError) -> FoveateError:
        return FoveateError(f"{self.path}: line {self._find_line_number(error.key_path)}: {error}")

    def _find_line_number(self, key_path: KeyPath) -> int:
        """The first line that defines `key_path` or its nearest ancestor. tomllib does not report positions."""
        lines = self.text.split("\n")

        def measure_depth(line_count: int) -> int:
            for terminator in _TERMINATORS:
                with suppress(tomllib.TOMLDecodeError):
                    return _count_defined_keys(tomllib.loads("\n".join([*lines[:line_count], terminator])), key_path)
            return 0

        return bisect_left(range(len(lines)), measure_depth(len(lines)), lo=1, key=measure_depth)


def format_design(design: StudyDesign) -> str:
    """The text of a study file, without the values that equal their defaults."""
    content = design.model_dump(mode="json", exclude_defaults=True)
    steps = [{"type": step.type} | values for step, values in zip(design.steps, content["steps"], strict=True)]
    return tomli_w.dumps({"format_version": design.format_version} | content | {"steps": steps}, multiline_strings=True)


def validate_design(content: dict[str, Any]) -> StudyDesign:
    """Upgrade and validate parsed TOML. Raises DesignError."""
    if "format_version" not in content:
        raise DesignError(
            ["format_version"], f"is required; start the file with format_version = {STUDY_FORMAT.version}"
        )
    try:
        content = STUDY_FORMAT.upgrade(content, content["format_version"])
    except FoveateError as error:
        raise DesignError(["format_version"], str(error)) from error
    try:
        return StudyDesign.model_validate(content | {"format_version": STUDY_FORMAT.version})
    except ValidationError as error:
        validation_errors = error.errors()
        error_details = next(
            (each for each in validation_errors if each["type"] == "extra_forbidden"), validation_errors[0]
        )
        key_path = list(error_details["loc"])
        if key_path[:1] == ["steps"]:
            del key_path[2:3]  # pydantic inserts the step's type
        if error_details["type"].startswith("union_tag"):
            key_path.append("type")
        raise DesignError(key_path, _describe_validation_error(dict(error_details))) from error


def _describe_validation_error(error_details: dict[str, Any]) -> str:
    if error_details["input"] is None:
        return "is required"
    match error_details["type"]:
        case "extra_forbidden":
            return "is not a known key here"
        case "missing" | "union_tag_not_found":
            return "is required"
        case "union_tag_invalid":
            return f"{error_details['ctx']['tag'][:40]!r} is not one of {error_details['ctx']['expected_tags']}"
        case "string_pattern_mismatch":
            return f'{error_details["input"]!r:.40} is not a color such as "#808080"'
        case "value_error":
            return str(error_details["ctx"]["error"])
        case "tuple_type":
            return f"must be an array, not {error_details['input']!r:.40}"
        case "too_short" | "string_too_short":
            return "must not be empty"
    return f"{error_details['msg'].replace('Input should', 'must')}, not {error_details['input']!r:.40}"


def _count_defined_keys(content: Any, key_path: KeyPath) -> int:
    for depth, key in enumerate(key_path):
        try:
            content = content[key]
        except LookupError, TypeError:
            return depth
    return len(key_path)
