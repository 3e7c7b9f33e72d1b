"""Renders the Jinja templates of the report and of SVG images. Every value is escaped."""

import base64
import io
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from ..core.arrays import Array
from . import figure
from .formats import SIGNATURE

_INVALID_XML_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_template(name: str, **context: object) -> str:
    return _INVALID_XML_CHARACTERS.sub("\ufffd", _create_environment().get_template(name).render(context))


def encode_data_url(pixels: Array) -> str:
    """PNG for RGBA pixels, and JPEG for RGB."""
    image_format = "png" if pixels.shape[2] == 4 else "jpeg"
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, image_format, quality=85)
    return f"data:image/{image_format};base64,{base64.b64encode(buffer.getvalue()).decode()}"


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foveate.export", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["data_url"] = encode_data_url
    environment.globals.update(
        signature=SIGNATURE,
        area_color=figure.AREA_COLOR,
        get_series_color=figure.get_series_color,
        compute_fixation_radius=figure.compute_fixation_radius,
        zip=zip,
    )
    return environment
