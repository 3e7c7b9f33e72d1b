import os
import stat

import pytest

from foveate import FoveateError
from foveate.core.files import OutputTransaction, write_text
from foveate.session.outputs import match_prefix, refuse_overwriting


def test_a_failed_transaction_changes_no_file_and_leaves_no_directory(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), OutputTransaction() as transaction:
        transaction.stage(tmp_path / "old.txt").write_text("new")
        transaction.stage(tmp_path / "a" / "b" / "new.txt").write_text("new")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.txt": "old"}


def test_a_failed_replacement_restores_the_earlier_files(tmp_path, monkeypatch):
    def replace_unless_locked(source, destination):
        if destination.name == "locked":
            raise PermissionError(13, "in use")
        os.replace(source, destination)  # noqa: PTH105
        return destination

    for name in ("old", "locked"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(type(tmp_path), "replace", replace_unless_locked)
    with pytest.raises(FoveateError, match="locked: cannot be written"), OutputTransaction() as transaction:
        for name in ("old", "new", "exclusive", "locked"):
            transaction.stage(tmp_path / name, exclusive=name == "exclusive").write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old", "locked": "old"}


def test_a_committed_transaction_leaves_no_backup(tmp_path):
    for text in ("old", "new"):
        with OutputTransaction() as transaction:
            for name in "ab":
                transaction.stage(tmp_path / name).write_text(text)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "new"}


def test_the_second_of_two_exclusive_transactions_is_refused_entirely(tmp_path):
    with pytest.raises(FoveateError, match="b: cannot be written"), OutputTransaction() as second_transaction:
        second_transaction.stage(tmp_path / "a", exclusive=True).write_text("second")
        second_transaction.stage(tmp_path / "b", exclusive=True).write_text("second")
        with OutputTransaction() as first_transaction:
            first_transaction.stage(tmp_path / "b", exclusive=True).write_text("first")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "first"}


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    write_text(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_only_a_writable_earlier_output_is_replaced_without_force(tmp_path):
    is_own_output = match_prefix("frame,time_s")
    (path := tmp_path / "out.csv").write_text("frame,x,y\n")
    with pytest.raises(FoveateError, match="did not write it"):
        refuse_overwriting([], [path], is_own_output)
    refuse_overwriting([], [path], is_own_output, force=True)
    path.write_text("frame,time_s,x\n")
    refuse_overwriting([], [path], is_own_output)
    path.chmod(0o444)
    with pytest.raises(FoveateError, match="write-protected"):
        refuse_overwriting([], [path], is_own_output)


def test_an_input_is_refused_under_another_name_even_with_force(tmp_path):
    (source := tmp_path / "in.csv").write_text("data")
    (tmp_path / "link.csv").hardlink_to(source)
    with pytest.raises(FoveateError, match="would destroy"):
        refuse_overwriting([source], [tmp_path / "link.csv"], match_prefix("data"), force=True)
