"""Builds the header of a new session."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ..calibration.profile import Profile
from ..core.errors import FoveateError, format_validation_error
from ..session.schema import SessionHeader
from .options import RecordingOptions

if TYPE_CHECKING:
    from ..tracking.tracker import Tracker


def get_profile_fields(profile: Profile | None) -> dict[str, Any]:
    return {
        "profile": profile and profile.name,
        "calibrator": profile and profile.calibrator.name,
        "validation": profile and profile.quality,
    }


def get_tracker_fields(tracker: Tracker) -> dict[str, Any]:
    """The header fields that identify what computed the gaze."""
    software = f"Foveate {version('foveate')}"
    return {"software": software, "model": tracker.setup.model} | get_profile_fields(tracker.profile)


def build_header(tracker: Tracker, options: RecordingOptions, **fields: Any) -> SessionHeader:
    """`fields` are further fields of `SessionHeader`. Raises FoveateError for an invalid option."""
    screen = tracker.screen
    try:
        header = SessionHeader(
            participant=options.participant,
            screen_mm=tracker.setup.screen_mm,
            screen_px=options.screen_px or screen.nominal_size_px,
            screen_px_assumed=options.screen_px is None,
            monitor=tracker.setup.monitor,
            camera=tracker.setup.camera,
            camera_mm=options.camera_mm,
            glasses=options.glasses,
            light=options.light,
            consent=options.consent,
            **get_tracker_fields(tracker),
            **fields,
        )
        header.model_dump_json()
    except ValidationError as error:
        raise FoveateError(format_validation_error(error)) from error
    except ValueError as error:
        raise FoveateError("participant and light must be valid Unicode text") from error
    return header
