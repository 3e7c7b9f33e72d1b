import csv
import io
import random

import pytest

from foveate.core.errors import FoveateError
from foveate.core.number_parsing import parse_integer, parse_number, parse_optional_number
from foveate.core.table_reading import MAX_LINE_LENGTH, open_table


@pytest.fixture
def read_records(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        with open_table(tmp_path / "table.csv", ("name", "start_s")) as table:
            return list(table.read_records("name", "start_s", "absent"))

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_rows_keep_their_line_numbers_and_other_columns(read_records, encoding):
    text = 'Study 1\n\nName;Start (s);Group\n;s;\n#1;0,5;caf\u00e9\n# a, "comment\n;;\nName;Start (s);Group\n"a;b";2\n'
    assert read_records("\ufeff" + text if encoding == "utf-16-be" else text, encoding) == [
        (5, ["#1", "0,5", ""], {"Group": "caf\u00e9"}),
        (9, ["a;b", "2", ""], {"Group": ""}),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_text_that_the_csv_module_writes_is_read_back(read_records, seed):
    rng = random.Random(seed)
    rows = [[f"a{''.join(rng.choices('ab ,;|"\'#%\u00e9', k=6))}z" for _ in range(3)] for _ in range(10)]
    writer = csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"))
    writer.writerows([["name", "start_s", "other"], *rows])
    assert [[*cells[:2], others["other"]] for _, cells, others in read_records(text.getvalue())] == rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,end_s\na,1\n", "has no header row with the columns name, start_s"),
        ("name,start_s,a,a\nb,1,2,3\n", "has two columns named a"),
        ('name,start_s\n"a,1\nb,2\nc,3\n', "line 2: has a quotation mark"),
        ("trial,name,start_s\n# 1,a,2\n", "line 2: .*may be a comment or a row"),
        pytest.param("name,start_s\n" + "a" * (MAX_LINE_LENGTH + 1), "line 2: is longer than", id="long line"),
        ("name,start_s\n\u00e9,1\n", "is not UTF-8"),
    ],
)
def test_invalid_tables_name_the_cause(read_records, text, cause):
    with pytest.raises(FoveateError, match=f"table.csv: {cause}"):
        read_records(text, "cp1252")


@pytest.mark.parametrize(
    "text", ["-1234.5", "\u22121234,5", "-1,234.5", "-1.234,5", "-1\u00a0234,5", "-1'234.5", "-1.2345E3", "-123450 %"]
)
def test_number_notations(text):
    assert parse_number("x", text) == -1234.5


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1_000", "1,23,4", "1,234,5", "12 px", "\u0663"])
def test_other_text_is_not_a_number(text):
    assert parse_optional_number(text) is None


@pytest.mark.parametrize("text", ["1200", "1,200", "1.200", "1200.0", "1.2e3", "\uff11200"])
def test_integer_notations(text):
    assert parse_integer("frame", text) == 1200
