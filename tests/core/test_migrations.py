import pytest

from foveate import FoveateError
from foveate.core.migrations import StoredFormat

FORMAT = StoredFormat((lambda content: {"b": content["a"]}, lambda content: {"c": 2 * content["b"]}))


@pytest.mark.parametrize(("version", "content"), [(1, {"a": 2}), (2, {"b": 2}), (3, {"c": 4})])
def test_each_version_is_upgraded_to_the_current_one(version, content):
    assert FORMAT.upgrade(content, version) == {"c": 4}


@pytest.mark.parametrize(("version", "message"), [(4, "newer Foveate"), (0, "positive"), ("1", "positive")])
def test_an_unknown_version_is_refused(version, message):
    with pytest.raises(FoveateError, match=message):
        FORMAT.upgrade({}, version)
