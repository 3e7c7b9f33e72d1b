"""The exception for errors that a user can correct, and one-line error messages."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class FoveateError(Exception):
    """Invalid input or an unavailable device. The message is one line that names the cause."""


def describe_error(error: Exception) -> str:
    """A one-line message. Any exception but FoveateError is also logged with its traceback."""
    if isinstance(error, FoveateError):
        return str(error)
    logging.getLogger("foveate").error("Unexpected error", exc_info=error)
    return f"unexpected {type(error).__name__}: {error}"


def format_validation_error(error: ValidationError, skip: int = 0) -> str:
    """The first error's key path and message. `skip` omits that many leading components of the path."""
    details = error.errors()[0]
    key_path = ".".join(map(str, details["loc"][skip:]))
    return f"{key_path}: {details['msg']}" if key_path else details["msg"]
