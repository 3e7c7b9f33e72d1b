import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.events.file_options import TimeUnit
from foveate.events.reading import open_recording, summarize_recording


@pytest.fixture
def open_event_text(tmp_path):
    def write_and_open(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return open_recording(tmp_path / "a.csv")

    return write_and_open


@pytest.mark.parametrize(
    "text",
    [
        "1000001 30 20 1\n1000250 10 40 0",
        "  1000001   30  20  1\r\n\r\n  1000250   10  40 -1\r\n",
        "1000001\t30\t20\t1\r1000250\t10\t40\t0\r",
        "1.000001 30 20 1\n1.000250 10 40 0\n",
        "1,000001 30 20 1\n1,00025 10 40 0\n",
        "1,000001;30;20;1;\n;;;;\n1,00025;10;40;0;\n",
        "30,20,1,1000001\n10,40,0,1000250\n",
        "30|20|1000001|1\n10|40|1000250|0\n",
        "(1000001, 30, 20, 1)\n(1000250, 10, 40, 0)\n",
        "\ufeffLeft eye, take 2\n\nP,Y,X,Timestamp\n1,20,30,1000001\nP,Y,X,Timestamp\n0,40,10,1000250\n",
        ",t,x,y,p\n0,1000001,30,20,True\n1,1000250,10,40,False\n",
        't_s,x,y,p,note\n"1,000001",30,20,1,"a, b"\n"1,00025",10,40,0,\n',
        "time (ms)\tx [px]\ty [px]\tpolarity\n1000.001\t30\t20\t1\n1000.25\t10\t40\t0\n",
        "time (ns) x y p\n1000001000 30 20 1\n# a comment\n1000250000 10 40 0\n",
        "# t x y p\n1.000001000e+06 3.0e+01 2.0e+01 1.0e+00\n1.000250000e+06 1.0e+01 4.0e+01 0.0e+00\n",
        "t,x,y,p\n1000250,10,40,0\n1000001,30,20,1\n",
    ],
)
def test_equivalent_tables_give_the_same_events(open_event_text, list_rows, text):
    assert list_rows(open_event_text(text).chunks()) == [(1000001, 30, 20, 1), (1000250, 10, 40, 0)]


@pytest.mark.parametrize("time", ["1605537493718345", "1605537493.718345", "1605537493718345000"])
def test_unix_timestamps_keep_their_precision(open_event_text, time):
    assert open_event_text(f"{time} 30 20 1\n").first_us == 1605537493718345


@pytest.mark.parametrize("title", ["640 480", "%geometry:640,480"])
def test_a_title_declares_the_sensor(open_event_text, title):
    assert open_event_text(f"{title}\n1000001 30 20 1\n").sensor_px == (640, 480)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,x,y,p\n", "has no events"),
        ("t,x,y\n1,2,3\n", "no column named p"),
        ("t,time,x,y,p\n1,1,2,3,1\n", "two columns for t"),
        ("1,2,3,4,5\n", "has 5 columns"),
        ("1 2 3 1\n4 5 6 0\n", "do not identify the columns"),
        ("1000.001 30 20 1\n1000.25 10 40 0\n", "could be seconds or a smaller unit"),
        ("t_us;x;y;p\n1.234;30;20;1\n", "line 2: the time 1.234 may have a thousands separator"),
        ("t,x,y,p\n1.60554E+15,30,20,1\n", "lost its last digits"),
        ("t,x,y,p\n1,000001,30,20,1\n", "line 2: has more than 4 cells"),
        ("1000001,3O,20,1\n1000250,10,40,0\n", "line 1: column 2 is '3O'"),
        ("t,x,y,p\n5,1,2,1\n\n6,,2,1\n", "line 4: column 2 is empty"),
        ("t,x,y,p\n5,1,2,1\n#N/A,1,2,1\n", "line 3: column 1"),
        ("t,x,y,p\n5,1.5,2,1\n", "not integer pixels"),
        ("t,x,y,p\n5,1,2,255\n", "polarities"),
    ],
)
def test_ambiguous_and_invalid_tables_name_the_cause(open_event_text, text, cause):
    with pytest.raises(FoveateError, match=cause):
        summarize_recording(open_event_text(text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_encodings_and_seeking(open_event_text, small_blocks, list_rows, encoding):
    expected = [(100 * index, 5, 6, 1) for index in range(600)]
    recording = open_event_text("t (\u00b5s),x,y,p\r\n" + "".join(f"{t},5,6,1\r\n" for t, *_ in expected), encoding)
    assert list_rows(recording.chunks()) == expected
    assert list_rows(recording.chunks(40_000)) == expected[400:]


def test_faery_header_declares_the_sensor(open_event_text):
    recording = open_event_text("t,x@640,y@480,on\n1000,200,150,1\n")
    assert (recording.sensor_px, recording.first_us, recording.notes) == ((640, 480), 1000, [])


@pytest.mark.parametrize(
    "text",
    [
        "# columns: time (float s), x, y, polarity\n0.0010000000474974513 12 8 1\n0.0020000000949949026 13 8 0\n",
        "#!events.txt\n# Format is time (float s), x, y, polarity (0=off, 1=on), noise\n"
        "0.001 12 8 1 1\n0.002 13 8 0 0\n",
        "t,x,y,p\nms,px,px,-\n1,12,8,1\n2,13,8,0\n",
    ],
)
def test_a_comment_or_a_units_row_declares_the_time_unit(open_event_text, list_rows, text):
    assert list_rows(open_event_text(text).chunks()) == [(1000, 12, 8, 1), (2000, 13, 8, 0)]


@pytest.mark.parametrize(
    "times_ms",
    [np.arange(500) * 10, np.arange(21_000) // 20, 1_700_000_000_000 + np.arange(5)],
    ids=["short", "dense", "since 1970"],
)
def test_integer_milliseconds_need_a_unit(open_event_text, tmp_path, times_ms):
    text = "t,x,y,p\n" + "".join(f"{time},{index % 50},6,1\n" for index, time in enumerate(times_ms))
    with pytest.raises(FoveateError, match="could be milliseconds or microseconds; pass --time-unit"):
        open_event_text(text)
    recording = open_recording(tmp_path / "a.csv", time_unit=TimeUnit.MILLISECONDS)
    assert recording.measure_duration_s() == np.ptp(times_ms) / 1000


@pytest.mark.parametrize(
    ("line", "cause"), [("oops 1 2 1", "line 501: column 1"), ("99999.5 1 2 1", "unit is unclear")]
)
def test_an_error_in_a_later_block_is_reported(open_event_text, small_blocks, line, cause):
    recording = open_event_text("".join(f"{10000 + i} 5 6 1\n" for i in range(500)) + line + "\n")
    with pytest.raises(FoveateError, match=cause):
        summarize_recording(recording)
