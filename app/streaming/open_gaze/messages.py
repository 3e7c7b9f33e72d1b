"""Parses and formats Open Gaze messages: one XML element per line."""

import html
import re
from collections.abc import Mapping
from typing import NamedTuple

type Attributes = Mapping[str, str | float]

_REQUEST = re.compile(r'\s*<(GET|SET)\s+ID\s*=\s*"(\w+)"(.*)/>\s*', re.ASCII)
# Clients do not escape markers, so a value ends only at a quotation mark before the next attribute or the line's end.
_ATTRIBUTE = re.compile(r'\s*([A-Z_0-9]+)\s*=\s*"(.*?)"(?=\s*(?:[A-Z_0-9]+\s*=\s*"|$))')
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|lt|gt|amp|quot|apos);")
# PsychoPy's client splits at spaces and equals signs, and both clients decode each TCP segment separately.
_UNSAFE_CHARACTER = re.compile(r"[^\w.,:;+\-/]", re.ASCII)


class Request(NamedTuple):
    is_set: bool
    name: str
    attributes: dict[str, str]


def parse_request(line: bytes) -> Request | None:
    """None for anything but a GET or SET element, and therefore for every HTTP request line."""
    request = _REQUEST.fullmatch(line.decode(errors="replace"))
    if not request:
        return None
    text = request[3].rstrip()
    attributes = {}
    position = 0
    while position < len(text):
        if not (attribute := _ATTRIBUTE.match(text, position)):
            return None
        attributes[attribute[1]] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), attribute[2])
        position = attribute.end()
    return Request(request[1] == "SET", request[2].upper(), attributes)


def format_attributes(attributes: Attributes) -> str:
    return "".join(f' {name}="{_format_value(value)}"' for name, value in attributes.items())


def format_message(tag: str, name: str, attributes: Attributes) -> bytes:
    return f'<{tag} ID="{name}"{format_attributes(attributes)} />\r\n'.encode()


def _format_value(value: str | float) -> str:
    if isinstance(value, str):
        return _UNSAFE_CHARACTER.sub(lambda match: f"&#{ord(match[0]) if match[0].isprintable() else 32};", value)
    return f"{value:.5f}" if isinstance(value, float) else str(int(value))


def parse_state(attributes: Mapping[str, str]) -> bool:
    """Raises KeyError unless `STATE` is 0 or 1."""
    return {"0": False, "1": True}[attributes["STATE"]]


def parse_bounded_number(text: str, maximum: float) -> float:
    if not 0 <= (value := float(text)) <= maximum:
        raise ValueError(f"{text} is outside the range 0 to {maximum:g}")
    return value
