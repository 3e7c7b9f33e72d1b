"""Tobii Pro Lab exports as spreadsheets save them."""

import csv

import numpy as np
import pytest

from foveate import FoveateError
from foveate.session.reference.tobii import read_tobii

HEADER = ["Recording timestamp [ms]", "Sensor", "Recording name", "Recording resolution width [px]"]
HEADER += [
    "Recording resolution height [px]",
    "Event",
    "Event value",
    "Gaze point X [DACS px]",
    "Gaze point Y [DACS px]",
]


def write_rows(path, rows, separator="\t", encoding="utf-8", **options):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=separator, **options).writerows(rows)
    return path


@pytest.fixture(scope="module")
def pro_lab_path(real_data):
    return real_data / "tobii" / "pro_lab_export.tsv"


WRITERS = {
    "unchanged": lambda path, rows: write_rows(path, rows, lineterminator="\n"),
    "commas": lambda path, rows: write_rows(path, rows, ","),
    "semicolons and a byte order mark": lambda path, rows: write_rows(path, rows, ";", "utf-8-sig"),
    "Windows-1252": lambda path, rows: write_rows(path, rows, ";", "cp1252"),
    "all quoted": lambda path, rows: write_rows(path, rows, ",", quoting=csv.QUOTE_ALL),
    "decimal points": lambda path, rows: write_rows(path, [[cell.replace(",", ".") for cell in row] for row in rows]),
    "no-break spaces": lambda path, rows: write_rows(
        path, [rows[0], *([c.replace(" ", "\u00a0") for c in r] for r in rows[1:])]
    ),
    "upper case": lambda path, rows: write_rows(path, [[cell.upper() for cell in row] for row in rows]),
    "title and empty rows": lambda path, rows: write_rows(path, [["Study 1"], [], *rows[:9], [""] * 5, *rows[9:], []]),
    "no units": lambda path, rows: write_rows(
        path, [[name.split(" [")[0] for name in rows[0][:60]], *(r[:60] for r in rows[1:])]
    ),
    "floats": lambda path, rows: write_rows(path, [[c + ".0" if c.isdecimal() else c for c in row] for row in rows]),
    "sorted backwards": lambda path, rows: write_rows(path, [rows[0], *rows[:0:-1]]),
}


@pytest.mark.parametrize("variant", WRITERS)
def test_every_variant_of_a_real_export_gives_the_same_gaze(pro_lab_path, tmp_path, variant):
    with pro_lab_path.open(encoding="utf-8", newline="") as file:
        gaze = read_tobii(WRITERS[variant](tmp_path / "x.csv", list(csv.reader(file, delimiter="\t")))).gaze
    assert (len(gaze.time_s), np.isfinite(gaze.values[:, 0]).sum()) == (1961, 1928)
    assert (gaze.time_s[0], *gaze.values[0]) == pytest.approx((0.203, 783 / 1920, 314 / 1080))


def test_units_events_and_several_recordings(tmp_path):
    rows = [
        [3333 * n, "Eye Tracker", name, 1000, 500, "", "", x, 250]
        for name, x in (("A", 100), ("B", 900))
        for n in range(4)
    ]
    rows += [[5000, "", "B", 1000, 500, "KeyboardEvent", "s", "", ""], [6000, "Mouse", "B", 1000, 500, "", "", "", ""]]
    for title in ("Recording timestamp [\u03bcs]", "Recording timestamp [?s]", "Recording timestamp"):
        path = write_rows(tmp_path / "x.tsv", [[title, *HEADER[1:]], *rows])
        reference = read_tobii(path, "B")
        assert reference.gaze.time_s.tolist() == [0, 0.003333, 0.006666, 0.009999]
        assert reference.gaze.values.tolist() == [[0.9, 0.5]] * 4
        assert (0.005, "s") in reference.markers
    with pytest.raises(FoveateError, match=r"choose one of its recordings .*: A, B"):
        read_tobii(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({7: "1,234"}, "line 3: gaze x is 1,234, where the mark"),
        ({0: "soon"}, "line 3: the time is 'soon'"),
        ({3: 800}, "one screen"),
    ],
)
def test_an_invalid_cell_is_named(tmp_path, change, cause):
    rows = [[n, "Eye Tracker", "A", 1000, 500, "", "", 5, 5] for n in range(4)]
    rows[1] = [change.get(column, cell) for column, cell in enumerate(rows[1])]
    with pytest.raises(FoveateError, match=cause):
        read_tobii(write_rows(tmp_path / "x.tsv", [HEADER, *rows]))


def test_a_stray_quotation_mark_does_not_merge_rows(tmp_path):
    rows = [[n, "Eye Tracker", "A", 1000, 500, "", "", 5, 5] for n in range(9)]
    rows.insert(3, [2, "", "A", 1000, 500, "KeyboardEvent", '"', "", ""])
    unquoted_options = {"quoting": csv.QUOTE_NONE, "quotechar": None}
    assert len(read_tobii(write_rows(tmp_path / "x.tsv", [HEADER, *rows], **unquoted_options)).gaze.time_s) == 9
    with pytest.raises(FoveateError, match="line 5: has a quotation mark"):
        read_tobii(write_rows(tmp_path / "x.csv", [HEADER, *rows], ",", **unquoted_options))
