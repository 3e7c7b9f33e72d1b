import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.session.reference.tobii import AmbiguousRecordingError, read_tobii

HEADER = (
    "Recording timestamp [ms]|Sensor|Participant name|Recording name|Recording resolution width [px]|"
    "Recording resolution height [px]|Gaze point X [DACS px]|Gaze point Y [DACS px]\n"
)


def format_rows(times=range(0, 200, 10), participant="P01", recording="R01", x=250):
    return "".join(f"{time}|Eye Tracker|{participant}|{recording}|1000|500|{x}|250\n" for time in times)


@pytest.fixture
def read_export(tmp_path):
    def write_and_read(text, recording=None, encoding="utf-8"):
        (tmp_path / "export.tsv").write_bytes(text.replace("|", "\t").encode(encoding))
        return read_tobii(tmp_path / "export.tsv", recording)

    return write_and_read


@pytest.mark.parametrize(
    ("text", "encoding", "note"),
    [
        (HEADER + format_rows(), "utf-16", ""),
        (HEADER + "ms||||-|-|px|px\n" + format_rows(), "utf-8", ""),
        (HEADER.replace(" [ms]", "") + "ns\n" + format_rows(range(0, 2 * 10**8, 10**7)), "utf-8", ""),
        (HEADER.replace("[ms]", "[ns]") + format_rows(range(0, 2 * 10**8, 10**7)), "utf-8", ""),
        (HEADER.replace("[ms]", "(s)") + format_rows(np.arange(20) / 100), "utf-8", ""),
        (HEADER.replace("[ms]", "[\u00b5s]") + format_rows(range(0, 200_000, 10_000)), "cp1252", ""),
        (HEADER + format_rows() + "200|Eye Tracker", "utf-8", "truncated"),
        (HEADER + format_rows() + "200|Eye Tracker|P01|R01|1000|500|2", "utf-8", "truncated"),
        (HEADER + format_rows([29 * 3_600_000]) + format_rows(), "utf-8", "1 were dropped"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_equivalent_exports_give_the_same_gaze(read_export, text, encoding, note):
    reference = read_export(text, encoding=encoding)
    assert reference.gaze.time_s == pytest.approx(np.arange(20) / 100)
    assert reference.gaze.values.tolist() == [[0.25, 0.5]] * 20
    assert [note in text for text in reference.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("recordings", "expected_choices"),
    [
        ([("P01", ""), ("P02", "")], ["P01", "P02"]),
        ([("P01", "R"), ("P02", "R")], ["P01", "P02"]),
        ([("P01", "A"), ("P01", "B")], ["A", "B"]),
        ([("P01", "A"), ("P01", "B"), ("P02", "A")], ["P01/A", "P01/B", "P02/A"]),
    ],
)
def test_recordings_are_never_merged_and_each_can_be_selected(read_export, recordings, expected_choices):
    text = HEADER + "".join(format_rows(range(9), *names, x=100 * index) for index, names in enumerate(recordings))
    for selection in (None, "unknown"):
        with pytest.raises(AmbiguousRecordingError, match=", ".join(expected_choices)) as error:
            read_export(text, selection)
        assert error.value.choices == expected_choices
    for index, choice in enumerate(expected_choices):
        assert read_export(text, choice).gaze.values[:, 0].tolist() == [index / 10] * 9


@pytest.mark.parametrize(
    "text",
    [
        "Recording resolution:| 1600 x 1200\n\nTimestamp|GazePointX|GazePointY|ValidityLeft|ValidityRight|Event|"
        "Descriptor\n7|800|600|0|4\n20|||||KeyPress|s\n24|400,5|300|0|0\n41|0|0|4|4\n",
        "RecordingResolution|RecordingTimestamp|GazePointX (MCSpx)|GazePointX (ADCSpx)|GazePointY (ADCSpx)|"
        "GazePointX (ADCSmm)|ValidityLeft|ValidityRight|KeyPressEvent\n1600 x 1200|7|1|800|600|2|0|0|\n"
        "1600 x 1200|20|||||||s\n1600 x 1200|24|1|400.5|300|2|0|0|\n1600 x 1200|41|||||4|4|\n",
    ],
    ids=["Studio 2", "Studio 3"],
)
def test_studio_exports(read_export, text):
    reference = read_export(text)
    assert reference.gaze.time_s.tolist() == [0.007, 0.024, 0.041]
    np.testing.assert_allclose(reference.gaze.values, [[0.5, 0.5], [400.5 / 1600, 0.25], [np.nan, np.nan]])
    assert (0.02, "s") in reference.markers


@pytest.mark.parametrize("validity_column", ["ValidityLeft", "ValidityRight", "PupilLeft"])
@pytest.mark.parametrize("placeholder", ["0|0", "0,00|0,00", "-1|-1", "-1600|-1200"])
def test_lost_gaze_is_missing_in_a_studio_export_that_lacks_a_validity_column(
    read_export, validity_column, placeholder
):
    header = f"Recording resolution:| 1600 x 1200\n\nTimestamp|GazePointX|GazePointY|{validity_column}\n"
    reference = read_export(f"{header}7|800|600|0\n24|400|300|4\n41|{placeholder}|4\n")  # at 24 ms, the other eye
    np.testing.assert_array_equal(reference.gaze.values, [[0.5, 0.5], [0.25, 0.25], [np.nan, np.nan]])


def test_gaze_at_the_origin_is_kept_if_an_eye_is_valid(read_export):
    header = "Recording resolution:| 1600 x 1200\n\nTimestamp|GazePointX|GazePointY|ValidityLeft|ValidityRight\n"
    assert read_export(f"{header}7|0|0|0|0\n24|0|0|4|1\n").gaze.values.tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + format_rows([0, "#DIV/0!", 20]), "line 3: the time is '#DIV/0!'"),
        (HEADER.replace("[ms]", "[min]") + format_rows(), "the unit 'min'"),
        (HEADER + format_rows() + format_rows(range(10**8, 10**8 + 200, 10)), "over the limit of 6 hours"),
        (HEADER + format_rows() + "300|Eye Tracker\n", "line 22: has no participant name"),
        (HEADER, "has no rows from the eye tracker"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_invalid_exports_name_the_cause(read_export, text, cause):
    with pytest.raises(FoveateError, match=f"export.tsv: .*{cause}"):
        read_export(text)
