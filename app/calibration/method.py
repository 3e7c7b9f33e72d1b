"""The calibration methods. The values are those of the `--calibrator` option."""

from enum import StrEnum


class Method(StrEnum):
    AUTO = "auto"
    RIDGE = "ridge"
    FPGC_FC = "fpgc-fc"
    FPGC_CNN = "fpgc-cnn"
    OFFSET = "offset"
