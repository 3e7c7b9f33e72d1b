import csv
import io
import math
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

from foveate.core import table_writing
from foveate.core.table_writing import encode_rows, encode_table, write_csv
from foveate.gaze.reason import Reason


def parse_rows(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode(), newline=""), delimiter=separator))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("+", "+"), ("-1e3", "-1e3"), ("=1+1", "'=1+1"), (" @SUM(A1)", "' @SUM(A1)"), ("-2+3", "'-2+3"), ("", "")],
)
@pytest.mark.parametrize("separator", ",\t")
def test_only_formulas_are_escaped(text, expected, separator):
    content = encode_table(pl.DataFrame({"a": [1], "b": [text]}), separator)
    assert content.decode() == f"a{separator}b\n1{separator}{expected}\n"


@pytest.mark.parametrize("separator", ",\t")
def test_a_formula_after_another_separator_is_quoted(separator):
    assert encode_table(pl.DataFrame({"=name": ["ok;=1+1;x"]}), separator) == b'\'=name\n"ok;=1+1;x"\n'


def test_random_text_is_unchanged_by_a_round_trip():
    rng = np.random.default_rng(0)
    texts = ["a" + "".join(rng.choice(list('ab ,;"\n\r\té=+'), 8)) for _ in range(300)]
    assert parse_rows(encode_rows(["text", "index"], zip(texts, range(300), strict=True)))[1:] == [
        [text, str(index)] for index, text in enumerate(texts)
    ]


def test_a_file_name_that_is_not_utf8_is_escaped():
    assert encode_rows(["file"], [["caf\udce9.mp4"]]) == b"file\ncaf\\udce9.mp4\n"


def test_missing_values_are_empty_and_zero_has_no_sign():
    rows = [(math.nan, None, True, 1), (-1e-7, Reason.NO_FACE, False, 2.5), (0.123456, None, None, None)]
    assert parse_rows(encode_rows("abcd", rows, header=False)) == [
        ["", "", "1", "1"],
        ["0", "no_face", "0", "2.5"],
        ["0.12346", "", "", ""],
    ]


@pytest.mark.parametrize("row_count", [0, 3, 7])
def test_the_header_is_written_once_for_all_batches(tmp_path, monkeypatch, row_count):
    monkeypatch.setattr(table_writing, "_BATCH_ROW_COUNT", 3)
    write_csv(tmp_path / "out.csv", ["index"], ([index] for index in range(row_count)))
    assert (tmp_path / "out.csv").read_text().split() == ["index", *map(str, range(row_count))]


def test_ctrl_c_interrupts_encoding_only_on_the_main_thread(monkeypatch):
    monkeypatch.setattr(table_writing, "encode_table", Mock(side_effect=[KeyboardInterrupt, b"1", KeyboardInterrupt]))
    with ThreadPoolExecutor() as executor:
        assert executor.submit(encode_rows, ["a"], [[1]]).result() == b"1"
    with pytest.raises(KeyboardInterrupt):
        encode_rows(["a"], [[1]])
