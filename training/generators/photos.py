"""Images of kind "photo" that resemble designs: credited photos and product shots."""

from dataclasses import replace
from itertools import product

from PIL import ImageDraw

from training.generators import artwork, design_text
from training.generators.backgrounds import draw_gradient
from training.generators.canvas import Canvas, TextStyle
from training.generators.colours import BLACK, WHITE, blend_colours, get_contrasting_colour
from training.generators.fonts import measure_text
from training.generators.geometry import Box, expand_box
from training.generators.sampler import RandomSampler
from training.generators.vocabulary import CREDIT_FORMATS

PHOTO_SIDE = 440
CREDIT_ATTENTION = 0.12


def generate_credited_photo(sampler: RandomSampler) -> Canvas:
    """Generate a photo with a credit, a watermark, a logo, a caption or a border."""
    photo = sampler.choose_photo()
    aspect = photo.image.width / photo.image.height * sampler.uniform(0.9, 1.15)
    border_colour = sampler.choice([WHITE, WHITE, BLACK, BLACK, sampler.sample_colour()])
    canvas = Canvas(PHOTO_SIDE, aspect, border_colour, "photo")
    border = sampler.choose_weighted({"none": 72, "frame": 16, "letterbox": 6, "pillarbox": 6})
    thickness = sampler.uniform(3, 28) if border == "frame" else sampler.uniform(15, 60)
    dx = thickness * (border in ("frame", "pillarbox"))
    dy = thickness * (border in ("frame", "letterbox"))
    box = (dx, dy, canvas.width - dx, canvas.height - dy)
    artwork.draw_photo(canvas, sampler, box, "background", photo)
    overlay = sampler.choose_weighted(
        {
            "credit": 56,
            "watermark": 14,
            "caption": 14,
            "logo": 10,
            "none": 6 if border == "none" else 70,
        }
    )
    if overlay == "credit":
        _draw_credit(canvas, sampler, box)
    elif overlay == "watermark":
        _draw_watermark(canvas, sampler)
    elif overlay == "caption":
        _draw_caption(canvas, sampler)
    elif overlay == "logo":
        design_text.draw_corner_logo(canvas, sampler, CREDIT_ATTENTION)
    return canvas


def _draw_credit(canvas: Canvas, sampler: RandomSampler, box: Box) -> None:
    text = sampler.choice(CREDIT_FORMATS).format(sampler.sample_words(1, 3).title())
    text = text.upper() if sampler.sample_bool(0.2) else text
    font = sampler.choose_font(display=sampler.sample_bool(0.2), bold=sampler.sample_bool(0.3))
    size = min(sampler.triangular(7, 26, 13), canvas.width * 0.6 / measure_text(text, font, 1))
    left, top, right, bottom = expand_box(box, -sampler.uniform(3, 16))
    align = sampler.choose_weighted({1: 12, 0: 7, 0.5: 1})
    x = left + align * (right - left)
    y = bottom - size * 0.9 if sampler.sample_bool(0.85) else top
    background = canvas.get_mean_colour((x - 60 * align, y, x + 60 * (1 - align), y + size))
    colour = WHITE if sampler.sample_bool(0.5) else get_contrasting_colour(background)
    effect = sampler.choice(["none", "none", "outline", "highlight", "highlight"])
    if effect == "none" and get_contrasting_colour(background) == BLACK:
        colour = BLACK
    style = TextStyle(
        font, size, colour, CREDIT_ATTENTION, align, plane="notes",
        outline=get_contrasting_colour(colour) if effect == "outline" else None,
        highlight=get_contrasting_colour(colour) if effect == "highlight" else None,
        opacity=min(1, sampler.uniform(0.6, 1.5)),
    )  # fmt: skip
    if align != 0.5 and sampler.sample_bool(0.07):
        style = replace(style, angle=90)
        y = bottom - measure_text(text, font, size)
    canvas.draw_text(text, x, y, style)


def _draw_watermark(canvas: Canvas, sampler: RandomSampler) -> None:
    text = sampler.choice(["© {}", "{}"]).format(sampler.sample_words(1, 2))
    font = sampler.choose_font(display=sampler.sample_bool(0.2), bold=True)
    style = TextStyle(
        font, sampler.uniform(14, 24), WHITE, 0, 0.5, angle=sampler.choice([0, 0, 30]),
        opacity=sampler.uniform(0.25, 0.6), plane="notes",
    )  # fmt: skip
    if sampler.sample_bool(0.4):
        for left, top in product(range(40, canvas.width, 170), range(20, canvas.height, 120)):
            canvas.draw_text(text, left, top, style)
    else:
        size = min(canvas.width * sampler.uniform(0.3, 0.6) / measure_text(text, font, 1), 48)
        y = canvas.height * sampler.uniform(0.35, 0.7)
        canvas.draw_text(text, canvas.width / 2, y, replace(style, size=size))


def _draw_caption(canvas: Canvas, sampler: RandomSampler) -> None:
    size = sampler.uniform(8, 14)
    top = canvas.height - size * (1.2 * sampler.randint(1, 2) + 0.9)
    strip = (0, top, canvas.width, canvas.height)
    fill = sampler.choice([BLACK, BLACK, WHITE])
    if sampler.sample_bool(0.5):
        canvas.fill_opaque(strip, fill)
    else:
        ImageDraw.Draw(canvas.image, "RGBA").rectangle(strip, (*fill, sampler.randint(110, 200)))
    style = TextStyle(
        sampler.choose_font(italic=sampler.sample_bool(0.2)), size, get_contrasting_colour(fill),
        CREDIT_ATTENTION * 2, sampler.choice([0, 0, 0.5]), plane="notes",
    )  # fmt: skip
    box = (8, top + size * 0.55, canvas.width - 8, canvas.height)
    canvas.draw_paragraph(sampler.sample_words(4, 20), box, style)


def generate_product_photo(sampler: RandomSampler) -> Canvas:
    """Generate one object or person on a plain background."""
    grey = sampler.randint(222, 250)
    backgrounds = [WHITE, (grey, grey, grey), sampler.sample_colour(), (10, 10, 10)]
    background = sampler.choices(backgrounds, [52, 22, 21, 5])[0]
    aspect = sampler.choice([1, 1, 0.8, 0.75, 0.67, 1.33, 1.5, sampler.uniform(0.6, 1.9)])
    canvas = Canvas(PHOTO_SIDE, aspect, background, "photo")
    if background != WHITE and sampler.sample_bool(0.4):
        draw_gradient(canvas, sampler, blend_colours(background, BLACK, sampler.uniform(0.08, 0.3)))
    scale = sampler.triangular(0.4, 1.02, 0.92)
    x = 0.5 if sampler.sample_bool(0.7) else sampler.random()
    y = sampler.choice([0.5, 0.5, 0.5, 1, sampler.random()])
    left = canvas.width * (1 - scale) * x
    top = canvas.height * (1 - scale) * y
    box = (left, top, left + canvas.width * scale, top + canvas.height * scale)
    artwork.draw_cutout(canvas, sampler, box, product_probability=0.55)
    canvas.attention_sigma = 0.015
    if sampler.sample_bool(0.08):
        _draw_credit(canvas, sampler, canvas.bounds)
    return canvas
