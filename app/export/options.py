"""The options of an export."""

from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.defaults import DEFAULT_BIN_MS
from ..analysis.study_analysis import TrialFilter
from .formats import DEFAULT_BIDS_TASK, ImageFormat


@dataclass(frozen=True)
class ExportOptions:
    step_ms: int | None = None  # resamples csv, and sets the rate of bids
    task: str = DEFAULT_BIDS_TASK
    areas_path: Path | None = None  # replaces the study's own areas
    bin_ms: int = DEFAULT_BIN_MS
    trial_filter: TrialFilter = field(default_factory=TrialFilter)
    image_format: ImageFormat = ImageFormat.PNG  # of the files in an output directory
    force: bool = False
