"""Options of the commands that read event files."""

from typing import Annotated

import typer

from ..core.sizes import parse_size_px
from ..events.file_options import TimeUnit

SensorOption = Annotated[
    str | None, typer.Option(metavar="WxH", help="The sensor size in pixels, if the file's is missing or wrong.")
]
TimeUnitOption = Annotated[
    TimeUnit | None, typer.Option(case_sensitive=False, help="The unit of times in a text file that declares none.")
]
LabelRateOption = Annotated[
    float | None,
    typer.Option(metavar="HZ", min=0.01, max=1e6, help="Labels per second. [default: inferred from the duration]"),
]


def parse_sensor(text: str | None) -> tuple[int, int] | None:
    return None if text is None else parse_size_px(text)
