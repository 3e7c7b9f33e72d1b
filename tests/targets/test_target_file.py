import pytest

from foveate.core.errors import FoveateError
from foveate.targets.target_file import MAX_FILE_BYTES, read_target_file


@pytest.fixture
def read_targets(tmp_path):
    def write_and_read(content):
        (tmp_path / "targets.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_target_file(tmp_path / "targets.csv")

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        "frame,x,y\n0,0.25,0.5\n1200,1,0.125\n",
        "\ufeffFrame;X;Y\r\n0;0,25;0,5\r\n1.200;1;0,125\r\n;;\r\n",
        "Session 3, targets\n\nframe\tx\ty\n\n0\t0.25\t0.5\n1200\t1\t0.125",
        '"y","note","frame","x"\n"0,5","a, b",0,"0,25"\n12.5%,,1200.0,1e0\n',
        "frame, x, y\r1200, 1, .125\r7,,\r0, 0.25, 0.5\r0, 0.25, 0.5",
        "sep=;\n;frame;x;y\n;0;0.25;0.5\n;1200;1;0.125\n",
        "frame  x  y\n0  0.25  0.5\n1200  1  0.125\n",
        "trial,frame,x,y\n#1,0,0.25,0.5\n# a comment\n#2,1200,1,0.125\n",
        "# frame,x,y\n0,0.25,0.5\n# 7,0.1,0.1\n1200,1,0.125\n",
        "# frame,x,y\n0.0e+00 2.5e-01 5.0e-01\n1.2e+03 1.0e+00 1.25e-01\n",
        "frame\tx\ty\n0\t0.25\t0.5\n1200\t1\t0.125\n".encode("utf-16"),
        "frame;x;y;note\n0;0,25;0,5;\u00e9\n1 200;1;0,125;\n".encode("cp1252"),
    ],
)
def test_equivalent_tables_give_the_same_targets(read_targets, content):
    targets = read_targets(content)
    assert targets.points == {0: (0.25, 0.5), 1200: (1, 0.125)}
    assert (targets.last_frame_index, targets.end_s) == (1200, None)
    assert (targets.get_target(1200, 0.0), targets.get_target(1, 0.0)) == ((1, 0.125), None)


@pytest.mark.parametrize(
    ("time_s", "expected"),
    [
        (0.5, None),
        (1.0, (0.2, 0.2)),
        (1.7, (0.2, 0.2)),  # constant between two rows with the same point
        (2.5, None),  # the rows are too far apart to interpolate
        (3.05, (0.52, 0.5)),
        (3.17, (0.9, 0.9)),  # a jump is not interpolated
        (4.5, None),  # an empty row ends the target
        (5.0, (0.9, 0.9)),
        (5.1, None),
    ],
)
def test_targets_by_time(read_targets, time_s, expected):
    targets = read_targets("Time (s),x,y\n1,.2,.2\n2,.2,.2\n3,.5,.5\n3.1,.54,.5\n3.2,.9,.9\n4,,\n5,.9,.9\n")
    assert targets.get_target(0, time_s) == (expected and pytest.approx(expected))
    assert (targets.last_frame_index, targets.end_s) == (None, 5)


def test_times_take_precedence_over_frames_only_on_the_video_clock(read_targets):
    def read_with_offset(offset_s):
        rows = "".join(f"{frame},{offset_s + frame / 10},{frame / 100},0.5\n" for frame in (*range(10), 20))
        return read_targets("frame,time_s,x,y\n" + rows)

    assert read_with_offset(0).get_target(6, 0.7) == (0.07, 0.5)
    assert read_with_offset(0).get_target(13, 1.5) is None
    assert read_with_offset(1.7e9).get_target(6, 0.7) == (0.06, 0.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("0,0.5,0.5", "no header"),
        ("frame,x,y\n", "no targets"),
        ("frame,x,y\n0,960,540", "line 2: column x: 960 is outside"),
        ("frame,x,y\n0,0,25,0,5", "line 2: .*decimal commas"),
        ("frame,x,y\n0,0.5,", "line 2: y is empty"),
        ("frame,x,y\n1.5,0.5,0.5", "not an integer"),
        ("frame,x,y\n-1,0.5,0.5", "-1 is outside"),
        ("frame,x,y\n2.000,0.5,0.5", "could be 2 or 2000"),
        ("frame,x,y\n0,0.5,0.5\n0,0.6,0.5", "line 3: frame 0 already"),
        ("frame,x,y\n#DIV/0!,0.5,0.5", "line 2: frame is '#DIV/0!'"),
        ("frame,x,x,y\n0,0,0,0", "two columns named x"),
        ("time_s,x,y\nms,,\n100,0,0", "has the unit ms"),
        ("time_s,x,y\n1700000000,0,0", "line 2: column time_s"),
        pytest.param(b"0" * (MAX_FILE_BYTES + 1), "limit", id="oversized"),
    ],
)
def test_invalid_tables_name_the_cause(read_targets, content, cause):
    with pytest.raises(FoveateError, match=f"targets.csv: .*{cause}"):
        read_targets(content)
