import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsight.errors import BadImageError, BadRequestError
from keepsight.retraining.clicks import read_clicks

SIZE = (1600, 800)
CLEAN = "image,participant,x,y\na.png,1,0.25,0.5\na.png,2,0.75,0.125\nb/c.png,1,0.5,0.25\n"
PIXELS = "image,participant,x,y\na.png,1,400,400\na.png,2,1200,100\nb/c.png,1,800,200\n"
EXPECTED = {"a.png": [[0.25, 0.5], [0.75, 0.125]], "c.png": [[0.5, 0.25]]}


@pytest.fixture(scope="module")
def read_text(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clicks")
    (directory / "b").mkdir()
    for name in ("a.png", "b/c.png", "broken.png"):
        (directory / name).touch()

    def read_size(path):
        if path.name == "broken.png":
            raise BadImageError(f"{path}: the file is empty")
        return SIZE

    def read(text, encoding="utf-8"):
        (directory / "clicks.csv").write_bytes(text.encode(encoding))
        images = read_clicks(directory / "clicks.csv", directory, read_size)
        return {image.path.name: image.points.tolist() for image in images}

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        PIXELS,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n") + ",,,\r\n",
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("0.", "0,").replace("/", "\\"),
        "Study 1\n\n" + CLEAN.replace(",", "\t").replace("image", " Image "),
        CLEAN.replace("0.25", '"0,25"').replace("\na.png", "\n./a.png", 1),
        CLEAN.replace("0.25", "25%").replace("0.125", "12.5 %"),
        CLEAN.replace("b/c.png,1,0.5,0.25", "\ufeffimage,y,x\nb/c.png,0.25,0.5"),
        CLEAN.replace(",y", ",y,excluded").replace("0.125", "0.125,FALSE") + "a.png,3,0,0,yes\n",
    ],
)
def test_a_saved_file_reads_like_a_clean_one(read_text, text):
    assert read_text(text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",x,", ",left,"), r": needs the columns `image`, `x`, `y`"),
        (CLEAN.replace("participant", "x"), r", line 1: has more than one `x` column"),
        (CLEAN.replace("b/c", "gone"), r", line 4: there is no image 'gone.png'"),
        (CLEAN.replace("b/c", "broken"), r", line 4: .*broken.png: the file is empty"),
        (CLEAN.replace("0.75", "nan"), r", line 3: the x 'nan' is not a number"),
        (CLEAN.replace(",0.125", ""), r", line 3: the y '' is not a number"),
        (CLEAN.replace("0.75", "-0.75"), r", line 3: the x '-0.75' is negative"),
        (CLEAN.replace("0.75", "0,75"), r", line 3: has more cells"),
        (CLEAN.replace("0.75", "1200"), r", line 3: x 1200 and y 0.125 must be from 0 to 1"),
        (PIXELS.replace("1200", "1700"), r", line 3: .* outside the image of 1600x800 pixels"),
        (PIXELS.replace("1200", '"1,200"'), r", line 3: '1,200' may have a thousands separator"),
        (PIXELS + "a.png,3,0.5,0.5", r", line 5: .* are fractions, but most rows hold pixels"),
        (PIXELS.replace("00", ""), r": x and y never exceed 100"),
    ],
)
def test_an_error_names_the_file_and_the_cause(read_text, text, message):
    with pytest.raises(BadRequestError, match=r"clicks\.csv" + message):
        read_text(text)


def test_utf16_is_rejected_with_the_expected_encoding(read_text):
    with pytest.raises(BadRequestError, match="saved as UTF-8"):
        read_text(CLEAN, "utf-16")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(101, SIZE[0]), st.integers(0, SIZE[1])), min_size=1))
def test_pixels_and_fractions_give_the_same_points(read_text, pixels):
    fractions = np.divide(pixels, SIZE).tolist()
    for points in (pixels, fractions):
        text = "image,x,y\n" + "".join(f"a.png,{x},{y}\n" for x, y in points)
        assert read_text(text) == {"a.png": fractions}
