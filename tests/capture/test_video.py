from fractions import Fraction
from itertools import islice

import av
import cv2
import numpy as np
import pytest

from foveate.capture.feed import Feed
from foveate.capture.video import VideoFile
from foveate.core.clock import SimulatedClock
from foveate.core.errors import FoveateError
from support.videos import write_video


def make_image(index=0, size_px=(128, 96)):
    """A disc in the top left quadrant, over noise. The red channel of the bottom rows encodes the bits of `index`."""
    image = np.random.default_rng(index).integers(0, 40, (96, 128, 3), np.uint8)
    cv2.circle(image, (32, 24), 16, (255, 255, 255), -1)
    image[80:, :, 2] = 255 * np.unpackbits(np.uint8(index)).repeat(16)
    return cv2.resize(image, size_px)


def decode_index(frame):
    return int(np.packbits(frame.image_bgr[-8, 8::16, 2] > 128)[0])


def get_disc_box(image):
    """The disc's left, top, width and height."""
    return cv2.boundingRect(np.uint8(image[..., 1] > 150))


EXPECTED_DISC_BOX = pytest.approx(get_disc_box(make_image()), abs=2)


def get_video_packets(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mkv", ".ts"])
def test_variable_frame_rate_preserves_timestamps_and_is_not_reported_as_damage(tmp_path, suffix):
    times_ms = np.cumsum([0, *[40, 400, 33, 100] * 4])
    video = VideoFile(write_video(tmp_path / f"a{suffix}", map(make_image, range(17)), 30, times_ms=times_ms))
    frames = list(video.read_frames())
    assert [1000 * frame.time_s for frame in frames] == pytest.approx(times_ms)
    assert [frame.index for frame in frames] == list(range(17))
    assert video.describe_damage() == []


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("is_flipped", [False, True])
def test_display_matrix_is_applied(tmp_path, degrees, is_flipped):
    stored_image = np.rot90(make_image()[:, :: -1 if is_flipped else 1], -degrees // 90)
    path = write_video(
        tmp_path / "a.mp4",
        [stored_image],
        configure=lambda stream: stream.set_display_rotation(degrees, hflip=is_flipped),
    )
    video = VideoFile(path)
    assert video.frame_px == (128, 96)
    assert get_disc_box(next(video.read_frames()).image_bgr) == EXPECTED_DISC_BOX


def test_mirrored_video_is_flipped_back(tmp_path):
    video = VideoFile(write_video(tmp_path / "a.mp4", [make_image()[:, ::-1]]), mirrored=True)
    assert get_disc_box(next(video.read_frames()).image_bgr) == EXPECTED_DISC_BOX


@pytest.mark.parametrize("stored_width_px", [96, 192])
def test_pixels_are_made_square(tmp_path, stored_width_px):
    def set_aspect_ratio(stream):
        stream.cctx.sample_aspect_ratio = Fraction(128, stored_width_px)

    path = write_video(tmp_path / "a.mp4", [make_image(0, (stored_width_px, 96))], configure=set_aspect_ratio)
    assert get_disc_box(next(VideoFile(path).read_frames()).image_bgr) == EXPECTED_DISC_BOX


def test_frames_of_any_size_are_converted_to_the_first_frame_size_without_distortion(tmp_path):
    widescreen_image = np.pad(make_image(), ((0, 0), (22, 22), (0, 0)))
    segment_images = [
        make_image(),
        make_image(0, (256, 192)),
        make_image(0, (64, 48)),
        widescreen_image,
        make_image()[:, 8:-8],
    ]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(write_video(tmp_path / "part.ts", [image] * 8).read_bytes() for image in segment_images))
    frames = list(VideoFile(path).read_frames())
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(40) / 10)
    for frame in frames:
        assert frame.image_bgr.shape == (96, 128, 3)
        assert get_disc_box(frame.image_bgr) == EXPECTED_DISC_BOX


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mkv", ".avi"])
def test_frames_after_damage_keep_their_timestamps_and_indices(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", map(make_image, range(80)))
    packets = get_video_packets(path)
    content = bytearray(path.read_bytes())
    content[packets[23][0] - 4 : packets[27][0]] = bytes(packets[27][0] - packets[23][0] + 4)
    path.write_bytes(content)
    video = VideoFile(path)
    frames = list(video.read_frames())
    assert 50 <= len(frames) < 80
    for frame in frames[:20] + frames[-20:]:
        assert (frame.index, round(10 * frame.time_s, 3)) == (decode_index(frame),) * 2
    (interval,) = video.damage
    assert interval.start_s == pytest.approx(2.3, abs=0.15)
    assert f"{path}: is damaged from 2." in video.describe_damage()[0]
    assert f"{80 - len(frames)} frames could not be read" in video.describe_damage()[0]


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi"])
def test_truncation_is_reported(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == ".mp4" else {}
    path = write_video(tmp_path / f"a{suffix}", map(make_image, range(40)), container_options=options)
    path.write_bytes(path.read_bytes()[: get_video_packets(path)[20][0]])
    video = VideoFile(path)
    assert [decode_index(frame) for frame in video.read_frames()] == list(range(20))
    assert video.describe_damage() == [f"{path}: is truncated or damaged: only 2.00 of 4.00 s could be read"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile clip.ts\n"),
        ("empty.mp4", ""),
    ],
)
def test_playlists_and_empty_files_are_rejected(tmp_path, name, content):
    write_video(tmp_path / "clip.ts", map(make_image, range(10)))
    (tmp_path / name).write_text(content)
    with pytest.raises(FoveateError, match=f"{name}: is not a video"):
        VideoFile(tmp_path / name)


def test_an_extreme_pixel_aspect_ratio_is_rejected(tmp_path):
    def set_aspect_ratio(stream):
        stream.cctx.sample_aspect_ratio = Fraction(50)

    with pytest.raises(FoveateError, match="pixel aspect ratio 50"):
        VideoFile(write_video(tmp_path / "a.mp4", [make_image()], configure=set_aspect_ratio))


def test_playback_keeps_the_intervals_of_the_file_and_loops(tmp_path):
    path = write_video(tmp_path / "a.mkv", map(make_image, range(3)), times_ms=[0, 100, 3000])
    frames = list(islice(VideoFile(path, clock=SimulatedClock()).stream_frames(), 5))
    assert [decode_index(frame) for frame in frames] == [0, 1, 2, 0, 1]
    assert np.diff([frame.time_s for frame in frames[:3]]) == pytest.approx([0.1, 2.9])
    assert frames[3].time_s > frames[2].time_s


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi"])
def test_pause_seek_and_resume(tmp_path, suffix):
    video = VideoFile(write_video(tmp_path / f"a{suffix}", map(make_image, range(40))), False, SimulatedClock())
    assert video.duration_s == pytest.approx(4)
    frames = video.stream_frames()
    delivered_frames = [next(frames)]
    video.pause()
    assert all(frame.is_keepalive for frame in islice(frames, 5))
    for target_s in (2.55, 0.7, 99, 1.2):
        video.seek(target_s)
        delivered_frames.append(next(frames))
        assert next(frames).is_keepalive
    assert video.position_s == pytest.approx(1.2)
    video.resume()
    delivered_frames += frames
    expected = [0, 25, 7, 39, *range(12, 40)]
    assert (
        [decode_index(frame) for frame in delivered_frames] == [frame.index for frame in delivered_frames] == expected
    )
    assert min(np.diff([frame.time_s for frame in delivered_frames])) > 0


def test_a_feed_of_a_paused_video_delivers_one_frame_and_closes(tmp_path):
    video = VideoFile(write_video(tmp_path / "a.mp4", map(make_image, range(5))))
    video.pause()
    feed = Feed(video)
    frames = iter(feed)
    assert decode_index(next(frames)) == 0
    video.seek(0.3)
    assert decode_index(next(frames)) == 3
    feed.close()
    assert list(frames) == []
