"""Parses a width and a height, such as 597x336 or 346 X 260."""

import re

from .errors import FoveateError


def _split_size(text: str, number_pattern: str, unit: str, example: str) -> tuple[str, str]:
    match = re.fullmatch(rf"({number_pattern})\s*[x\u00d7*]\s*({number_pattern})\s*(?:{unit})?", text.strip().lower())
    if not match:
        raise FoveateError(f"{text[:40]!r} is not a width and a height such as {example}")
    return match[1], match[2]


def parse_screen_mm(text: str) -> tuple[float, float]:
    width, height = _split_size(text, r"\d+(?:[.,]\d+)?", "mm", "597x336")
    return float(width.replace(",", ".")), float(height.replace(",", "."))


def parse_size_px(text: str) -> tuple[int, int]:
    width, height = _split_size(text, r"[1-9]\d{0,3}", "px", "640x480")
    return int(width), int(height)
