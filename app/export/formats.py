"""The exports, by the names that users give them."""

from enum import StrEnum


class ExportFormat(StrEnum):
    CSV = "csv"
    BIDS = "bids"
    TOBII = "tobii"
    ETDQ = "etdq"
    EVENTS = "events"
    FIXATIONS = "fixations"
    AREAS = "areas"
    REPORT = "report"
