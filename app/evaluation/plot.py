"""A grouped bar chart of errors, as SVG."""

import math

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

SVG_PREFIX = '<svg xmlns="http://www.w3.org/2000/svg" class="foveate-evaluation"'
_COLORS = ("#999999", "#e69f00", "#009e73", "#56b4e9", "#0072b2", "#d55e00", "#cc79a7", "#f0e442")  # Okabe and Ito
_TICK_STEPS_CM = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
_MAX_TICK_COUNT = 7
_ENVIRONMENT = Environment(
    loader=PackageLoader("foveate.evaluation", ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render_plot(summary: pl.DataFrame, category_column: str, axis_title: str, caption: str) -> str:
    """`summary` has `category_column`, `method`, `mean_cm` and `sd_cm`. A null mean has no bar."""
    bars = {
        (category, method): (mean_cm, sd_cm or 0.0)
        for category, method, mean_cm, sd_cm in summary.select(
            category_column, "method", "mean_cm", "sd_cm"
        ).iter_rows()
        if mean_cm is not None
    }
    max_cm = max((mean_cm + sd_cm for mean_cm, sd_cm in bars.values()), default=1.0)
    step_cm = next((step for step in _TICK_STEPS_CM if max_cm <= step * _MAX_TICK_COUNT), _TICK_STEPS_CM[-1])
    return _ENVIRONMENT.get_template("plot.svg.jinja").render(
        categories=summary[category_column].unique(maintain_order=True).to_list(),
        colors=dict(zip(summary["method"].unique(maintain_order=True), _COLORS, strict=False)),
        bars=bars,
        step_cm=step_cm,
        tick_count=max(1, math.ceil(max_cm / step_cm)),
        axis_title=axis_title,
        caption=caption,
    )
