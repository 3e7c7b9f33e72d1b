"""Names of the files in a session directory and in a study directory."""

HEADER = "session.json"
GAZE = "gaze.csv"
EVENTS = "events.jsonl"
VIDEO = "face.mp4"
VIDEO_INDEX = "face_frames.csv"
STIMULI = "stimuli"
PROFILE = "profile.npz"
LSL_GAZE = "lsl_gaze.csv"
AREAS = "areas.json"
REFERENCE = "reference.csv"
ALIGNMENT = "reference.json"
SESSION_FILE_PATTERNS = (
    *(HEADER, GAZE, EVENTS, VIDEO, VIDEO_INDEX, STIMULI),
    *("profile*.npz", LSL_GAZE, AREAS, REFERENCE, ALIGNMENT),
)

STUDY_FILE = "study.toml"
SESSIONS_DIRECTORY = "sessions"
