"""Plans the recording of one participant of a study."""

from ..capture.source import FrameSource
from ..core.screen import Screen
from ..recording.enrollment import Roster, build_study_options
from ..recording.options import RecordingOptions
from ..recording.protocol import check_source_sees_blocks
from ..recording.study_check import CheckedStudy
from ..recording.study_protocol import StudyProtocol
from .recording_run import RecordingPlan


def plan_study_recording(
    study: CheckedStudy, details: RecordingOptions, resumes: bool, source: FrameSource, screen: Screen
) -> RecordingPlan:
    """Reads the study's sessions, so call it in the background. The participant starts without a profile."""
    roster = Roster(study)
    code = details.participant
    enrollment = roster.resume_participant(code) if resumes else roster.enroll_participant(code)
    options = build_study_options(study, enrollment, details, screen)
    blocks = [StudyProtocol(study, enrollment.plan)]
    check_source_sees_blocks(source, blocks)
    return RecordingPlan(enrollment.session_path, blocks, options, False, enrollment.header_fields)
