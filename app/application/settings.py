"""The choices that persist between runs, in `settings.json`."""

import configparser
import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ..core.errors import FoveateError
from ..core.files import read_text, write_text

MAX_FILE_BYTES = 1_000_000


class Settings:
    """JSON values by key. A damaged file counts as empty, and a value of the wrong type as unset."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "settings.json"
        self._values: dict[str, object] = {}
        self._writer = ThreadPoolExecutor(max_workers=1)
        with suppress(FoveateError, ValueError, RecursionError, configparser.Error):
            if self.path.exists():
                stored_values = json.loads(read_text(self.path, MAX_FILE_BYTES))
                self._values = stored_values if isinstance(stored_values, dict) else {}
            else:
                self._values = _read_legacy_ini(directory / "settings.ini")

    def get[Value](self, key: str, default: Value) -> Value:
        """The stored value if it has the type of `default`."""
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        """The file is written in the background."""
        if self._values.get(key) != value:
            self._values[key] = value
            self._writer.submit(self._write, json.dumps(self._values, indent=1))

    def flush(self) -> None:
        self._writer.submit(lambda: None).result()

    def _write(self, text: str) -> None:
        try:
            write_text(self.path, text)
        except FoveateError as error:
            logging.getLogger("foveate").warning("Settings are not saved: %s", error)


def _read_legacy_ini(path: Path) -> dict[str, object]:
    """Read the QSettings file of release 0.1, which percent-encodes keys and backslash-escapes values."""
    parser = configparser.RawConfigParser(delimiters="=", strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(read_text(path, MAX_FILE_BYTES))
    values: dict[str, object] = {}
    for section in parser.sections():
        for option, text in parser.items(section):
            encoded_key = (option if section == "General" else f"{section}/{option}").replace("\\", "/")
            key = re.sub(r"%U(\w{4})|%(\w{2})", lambda match: chr(int(match[1] or match[2], 16)), encoded_key)
            is_literal = re.fullmatch(r"true|false|0|[1-9]\d{0,8}", text)
            values[key] = json.loads(text) if is_literal else re.sub(r"\\(.)", r"\1", text.strip('"'))
    return values
