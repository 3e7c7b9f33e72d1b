import pytest

from support.analysis import write_biased_study


@pytest.fixture
def biased_study(write_session):
    return write_biased_study(write_session)


@pytest.fixture
def export(run_cli, tmp_path):
    """Run `foveate export`, which must succeed, and return the output's path."""

    def run_export(study_path, export_format, *options, name="out"):
        result = run_cli("export", study_path, "--format", export_format, "-o", tmp_path / name, *options)
        assert result.returncode == 0, result.stderr
        return tmp_path / name

    return run_export
