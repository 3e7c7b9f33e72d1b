"""Imports the participants of a manifest into a study, in parallel. Errors are isolated per participant."""

import hashlib
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import FoveateError
from ..core.files import wrap_read_errors, wrap_write_errors
from ..core.parallel import run_in_parallel
from ..session.file_names import HEADER, SESSIONS_DIRECTORY
from ..session.reader import list_session_directories, read_session_header
from ..session.schema import SessionHeader, normalize_participant_code
from .enrollment import find_unused_session_path
from .import_job import ImportedSession, ImportJob, ImportSettings
from .import_log import MAX_FILE_BYTES as MAX_LOG_BYTES
from .import_manifest import ManifestEntry

# None means that the participant was imported before, from the same files.
type ImportOutcome = ImportedSession | FoveateError | None


def import_participants(
    entries: Sequence[ManifestEntry], study_path: Path, settings: ImportSettings, worker_count: int
) -> Generator[tuple[ManifestEntry, ImportOutcome]]:
    """Yield each entry's outcome as it completes. A session appears in the study only when it is complete."""
    if (study_path / HEADER).exists():
        raise FoveateError(f"{study_path}: is a session, which is never overwritten; choose a study's directory")
    sessions_path = study_path / SESSIONS_DIRECTORY
    created_paths = [path for path in (sessions_path, *sessions_path.parents) if not path.exists()]
    try:
        with wrap_write_errors(study_path):
            sessions_path.mkdir(parents=True, exist_ok=True)
            staging_directory = TemporaryDirectory(prefix=".import-", dir=sessions_path)
        with staging_directory as staging_name:
            existing_headers = _read_headers(study_path)
            jobs = {}
            for index, entry in enumerate(entries):
                try:
                    job = ImportJob(entry, Path(staging_name) / str(index), _hash_inputs(entry), settings)
                    header = existing_headers.get(normalize_participant_code(entry.participant))
                    if header is None:
                        jobs[entry.video_path] = job
                    elif header.import_hash == job.import_hash:
                        yield entry, None
                    else:
                        raise FoveateError(f"{study_path}: already has a session of this participant, from other files")
                except FoveateError as error:
                    yield entry, error
            yield from _run_jobs(jobs, study_path, worker_count)
    finally:
        for path in created_paths:
            with suppress(OSError):  # it is not empty
                path.rmdir()


def _run_jobs(
    jobs: dict[Path, ImportJob], study_path: Path, worker_count: int
) -> Generator[tuple[ManifestEntry, ImportOutcome]]:
    with closing(run_in_parallel({path: job.run for path, job in jobs.items()}, worker_count)) as results:
        for video_path, result in results:
            job = jobs[video_path]
            if not isinstance(result, FoveateError):
                with wrap_write_errors(study_path):
                    job.path.rename(find_unused_session_path(study_path, job.entry.participant))
            yield job.entry, result


def _read_headers(study_path: Path) -> dict[str, SessionHeader]:
    headers = {}
    for path in list_session_directories(study_path):
        with suppress(FoveateError):
            header = read_session_header(path)
            headers[header.participant_key] = header
    return headers


def _hash_inputs(entry: ManifestEntry) -> str:
    with wrap_read_errors(entry.video_path):
        description = entry.video_path.stat().st_size, entry.screen_px, entry.screen_mm, entry.attributes
    with wrap_read_errors(entry.log_path, MAX_LOG_BYTES):
        return hashlib.sha256(ascii(description).encode() + entry.log_path.read_bytes()).hexdigest()[:16]
