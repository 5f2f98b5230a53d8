"""The default format, palettes, backgrounds and byte budgets."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from keepsight.domain.manifest import Description
from keepsight.imaging.encode import encode_frames, select_encoding
from keepsight.imaging.fonts import get_default_font_path
from tests.support.images import (
    BLUE,
    QUADRANT_COLORS,
    RED,
    YELLOW,
    create_blobs,
    create_keepsight,
    create_quadrants,
    encode_image,
    is_near,
    open_image,
    render_whole,
)


def create_chart():
    image = Image.new("RGB", (1200, 800), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 1200, 90), (250, 250, 250))
    for index, color in enumerate(QUADRANT_COLORS * 2):
        top = 120 + 80 * index
        draw.rectangle((300, top, 500 + 80 * index, top + 60), color)
        font = ImageFont.truetype(get_default_font_path(), 36)
        draw.text((20, top), f"Category {index}", color, font)
    return image


def create_product():
    image = Image.new("RGB", (600, 600), "white")
    texture = np.random.default_rng(0).normal(0, 6, (400, 300, 1)) + create_blobs(3, (300, 400))
    image.paste(Image.fromarray(texture.clip(0, 255).astype(np.uint8)), (150, 100))
    return image


def create_logo(word_color, mark_color):
    image = Image.new("RGBA", (600, 200))
    draw = ImageDraw.Draw(image)
    draw.circle((90, 100), 60, mark_color)
    draw.text(
        (170, 40), "Example", word_color, ImageFont.truetype(get_default_font_path(True), 100)
    )
    return encode_image(image)


def compute_psnr(first, second):
    errors = np.asarray(first.convert("RGBA"), float) - np.asarray(second.convert("RGBA"))
    return 10 * np.log10(255**2 / max(np.square(errors).mean() * 4 / 3, 1e-9))


def encode(image, format_, kind="chart", **options):
    decoded = create_keepsight().open(encode_image(image)).decode(1)
    encoding = select_encoding(format_, decoded, kind, **options)
    frame = decoded.resample_frame((image.width * 3 // 4, image.height * 3 // 4))
    return encode_frames([frame], encoding, decoded, Description())


def test_a_chart_gets_a_palette_that_keeps_its_flat_colours_exact():
    quantized, lossless = (encode(create_chart(), format_) for format_ in ("auto", "png"))
    assert (open_image(quantized).mode, open_image(lossless).mode) == ("P", "RGB")
    assert len(quantized) < 0.6 * len(lossless)
    assert compute_psnr(open_image(quantized), open_image(lossless)) > 42
    colors = {color for _, color in open_image(quantized).convert("RGB").getcolors()}
    assert colors >= {*QUADRANT_COLORS, (255, 255, 255), (250, 250, 250)}
    assert encode(create_chart(), "auto", quality=100) == lossless


def test_a_result_keeps_a_fill_that_its_source_lacks():
    decoded = create_keepsight().open(encode_image(create_chart())).decode(1)
    frame = decoded.resample_frame((900, 600))
    frame.paste((120, 10, 160), (0, 0, 900, 40))
    data = encode_frames([frame], select_encoding("auto", decoded, "chart"), decoded, Description())
    assert open_image(data).mode == "P"
    assert open_image(data).convert("RGB").getpixel((450, 20)) == (120, 10, 160)


def test_a_gradient_that_would_band_keeps_full_colour():
    image = create_chart()
    image.paste(create_quadrants((2, 2)).resize((500, 400), Image.Resampling.BILINEAR), (650, 0))
    assert encode(image, "auto") == encode(image, "png")


def test_a_chart_with_a_large_photo_becomes_a_jpeg():
    image = create_chart()
    grain = np.random.default_rng(0).normal(0, 6, (400, 600, 3)) + create_blobs(3, (600, 400))
    image.paste(Image.fromarray(grain.clip(0, 255).astype(np.uint8)).resize((1200, 700)), (0, 100))
    assert open_image(encode(image, "auto")).format == "JPEG"


def test_a_palette_keeps_partial_transparency():
    logo = open_image(create_logo(RED, (*BLUE, 128)))
    result = open_image(encode(logo, "auto", "icon"))
    assert result.mode == "P" and result.convert("RGBA").getpixel((0, 0))[3] == 0
    assert is_near(result.convert("RGBA").getpixel((67, 75)), (*BLUE, 128), 2)


@pytest.mark.parametrize("kind", ["icon", "other"])
def test_the_default_format_follows_the_pixels(kind):
    cutout = create_product().convert("RGBA")
    cutout.paste(0, (0, 0, 100, 600))
    images = {"PNG": create_chart(), "JPEG": create_product(), "WEBP": cutout}
    assert [open_image(encode(each, "auto", kind)).format for each in images.values()] == [*images]


@pytest.mark.parametrize("format_", ["jpeg", "webp", "avif", "png"])
def test_max_bytes_gives_nearly_the_largest_file_that_fits(format_):
    image = create_product()
    unlimited = encode(image, format_, "photo")
    assert encode(image, format_, "photo", max_bytes=len(unlimited)) == unlimited
    max_bytes = len(unlimited) // 2
    assert 0.4 * max_bytes < len(encode(image, format_, "photo", max_bytes=max_bytes)) <= max_bytes
    assert 10 < len(encode(image, format_, "photo", max_bytes=10)) < max_bytes


@pytest.mark.parametrize(
    ("word_color", "mark_color", "is_dark"),
    [
        ("white", "white", True),
        ("#f4f4f0", RED, True),
        ("black", "white", False),
        (BLUE, YELLOW, False),
    ],
)
def test_a_logo_stays_visible_in_a_jpeg(word_color, mark_color, is_dark):
    result = render_whole(create_logo(word_color, mark_color), "jpeg", width=300)
    assert is_near(result.getpixel((2, 2)), [48 if is_dark else 255] * 3, 4)


def test_a_chosen_background_is_used_even_under_a_white_logo():
    result = render_whole(create_logo("white", "white"), "jpeg", background="#ffffff")
    assert result.getpixel((2, 2)) == (255, 255, 255)


def test_avif_and_webp_are_smaller_than_jpeg_at_one_quality(data):
    photos = [Image.open(path) for path in sorted(data.glob("validation/subjects/images/*"))[:6]]
    totals = {
        format_: sum(len(encode(each, format_, "photo")) for each in photos)
        for format_ in ("jpeg", "webp", "avif")
    }
    assert totals["avif"] < 0.85 * totals["jpeg"] and totals["webp"] < totals["jpeg"]


@pytest.mark.parametrize("image", [create_chart(), create_product().crop((150, 100, 450, 500))])
def test_a_jpeg_is_nearly_as_small_as_with_optimized_huffman_tables(image):
    data = encode(image, "jpeg", "photo")
    assert len(data) < 1.1 * len(
        encode_image(open_image(data), "jpeg", quality="keep", optimize=True)
    )
