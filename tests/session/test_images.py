import pytest
from PIL import Image, ImageDraw

from foveate import FoveateError
from foveate.recording.protocol import Images
from foveate.session.images import check_image, load_image


def write_line_drawing(path, color):
    image = Image.new("RGBA", (40, 40))
    ImageDraw.Draw(image).line((0, 20, 40, 20), color, 4)
    image.save(path)
    return path


def write_animation(path):
    Image.new("L", (8, 8)).save(path, save_all=True, append_images=[Image.new("L", (8, 8), 200)])


@pytest.mark.parametrize(
    ("name", "create_entry", "cause"),
    [
        ("clip.mp4", lambda path: path.touch(), "is a video"),
        ("more", lambda path: path.mkdir(), "is a subdirectory"),
        ("drawing.svg", lambda path: path.touch(), "cannot be shown"),
        ("animated.gif", write_animation, "has several frames"),
        ("animated.png", write_animation, "has several frames"),
        ("damaged.png", lambda path: path.write_text("text"), "not an image"),
    ],
)
def test_an_entry_that_would_not_be_shown_is_named_before_the_start(tmp_path, name, create_entry, cause):
    Image.new("RGB", (8, 8)).save(tmp_path / "1.png")
    create_entry(tmp_path / name)
    with pytest.raises(FoveateError, match=f"{name}: .*{cause}"):
        Images(tmp_path)


@pytest.mark.parametrize("color", ["black", "white"])
def test_a_transparent_line_drawing_is_visible_or_refused(tmp_path, color):
    path = write_line_drawing(tmp_path / "line.png", color)
    image = load_image(path, 40).astype(int)
    assert abs(image[20, 20] - image[2, 2]).min() > 200
    assert load_image(path, 40, "#808080")[2, 2].tolist() == [128] * 3
    check_image(path, "#808080")
    with pytest.raises(FoveateError, match="invisible on the background"):
        check_image(path, "#000000" if color == "black" else "#ffffff")
