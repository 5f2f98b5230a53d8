"""Posters, advertisements, social cards and banners."""

from PIL import Image

from training.generators import artwork, design_text
from training.generators.backgrounds import draw_background
from training.generators.canvas import Canvas, TextStyle, scale_mask
from training.generators.colours import BLACK
from training.generators.fonts import measure_text
from training.generators.geometry import Box, get_box_size, split_box
from training.generators.sampler import RandomSampler

DESIGN_SIDE = 480
MIN_WORDMARK_SIZE = 28  # pixels; smaller type alone would make a photo with a credit
DESIGN_ATTENTION_SIGMA = 0.009  # as a fraction of the long side
# Each layout has the boxes of the headline, the artwork and the body text, as fractions.
PORTRAIT_LAYOUTS: list[tuple[Box, Box, Box]] = [
    ((0.06, 0.04, 0.94, 0.27), (0.08, 0.28, 0.92, 0.76), (0.08, 0.78, 0.92, 0.93)),
    ((0.06, 0.03, 0.94, 0.2), (0.0, 0.2, 1.0, 0.88), (0.1, 0.86, 0.9, 0.96)),
    ((0.06, 0.62, 0.94, 0.8), (0.05, 0.03, 0.95, 0.62), (0.1, 0.81, 0.9, 0.95)),
    ((0.15, 0.76, 0.85, 0.88), (0.0, 0.0, 1.0, 0.8), (0.2, 0.88, 0.8, 0.96)),
    ((0.05, 0.05, 0.62, 0.32), (0.45, 0.15, 1.0, 0.95), (0.05, 0.36, 0.48, 0.88)),
    ((0.05, 0.04, 0.95, 0.22), (0.0, 0.35, 0.58, 0.95), (0.55, 0.28, 0.96, 0.88)),
    ((0.08, 0.36, 0.92, 0.6), (0.25, 0.04, 0.75, 0.34), (0.12, 0.63, 0.88, 0.9)),
    ((0.06, 0.05, 0.94, 0.3), (0.2, 0.62, 0.8, 0.93), (0.08, 0.32, 0.92, 0.62)),
]
LANDSCAPE_LAYOUTS: list[tuple[Box, Box, Box]] = [
    ((0.04, 0.1, 0.54, 0.48), (0.52, 0.04, 0.98, 0.96), (0.04, 0.52, 0.5, 0.86)),
    ((0.04, 0.04, 0.96, 0.25), (0.45, 0.25, 0.96, 0.92), (0.04, 0.3, 0.45, 0.85)),
    ((0.04, 0.32, 0.5, 0.62), (0.5, 0.0, 1.0, 1.0), (0.04, 0.64, 0.48, 0.8)),
    ((0.15, 0.68, 0.85, 0.86), (0.22, 0.04, 0.78, 0.68), (0.2, 0.86, 0.8, 0.96)),
    ((0.12, 0.25, 0.88, 0.58), (0.02, 0.6, 0.26, 0.96), (0.25, 0.6, 0.8, 0.85)),
]
BANNER_LAYOUTS: list[tuple[Box, Box, Box]] = [
    ((0.03, 0.12, 0.6, 0.6), (0.66, 0.03, 0.97, 0.97), (0.03, 0.62, 0.6, 0.92)),
    ((0.27, 0.15, 0.7, 0.85), (0.02, 0.05, 0.24, 0.95), (0.74, 0.3, 0.97, 0.85)),
    ((0.03, 0.15, 0.38, 0.85), (0.4, 0.0, 0.68, 1.0), (0.71, 0.25, 0.97, 0.85)),
]


def create_design_canvas(sampler: RandomSampler, aspect: float) -> Canvas:
    colours = [sampler.sample_light_colour(), sampler.sample_colour(), (8, 8, 10)]
    canvas = Canvas(DESIGN_SIDE, aspect, sampler.choices(colours, [3, 5, 2])[0], "design")
    canvas.attention_sigma = DESIGN_ATTENTION_SIGMA
    return canvas


def generate_poster(sampler: RandomSampler) -> Canvas:
    aspects = [0.56, 0.66, 0.7, 0.75, 0.8, 1, 1.33, 1.5, 1.78, 1.9]
    aspect = sampler.choice([*aspects, sampler.uniform(0.35, 2.5), sampler.uniform(2.5, 5)])
    canvas = create_design_canvas(sampler, aspect)
    layouts = (
        PORTRAIT_LAYOUTS if aspect < 1.1 else LANDSCAPE_LAYOUTS if aspect < 2.8 else BANNER_LAYOUTS
    )
    is_mirrored = sampler.sample_bool(0.45)
    boxes = [
        _jitter_box(canvas, sampler, box, is_mirrored=is_mirrored)
        for box in sampler.choice(layouts)
    ]
    align = sampler.choice([0, 0.5, 0.5, float(is_mirrored)])
    layout = sampler.choose_weighted({"minimal": 17, "photographic": 20, "full": 63})
    if layout == "minimal":
        _draw_minimal_layout(canvas, sampler, boxes[0], boxes[1], align)
    elif layout == "photographic":
        _draw_photographic_layout(canvas, sampler)
    else:
        _draw_full_layout(canvas, sampler, boxes, align)
    return canvas


def _jitter_box(canvas: Canvas, sampler: RandomSampler, box: Box, *, is_mirrored: bool) -> Box:
    """Convert `box` from fractions to pixels, with random offsets."""
    left, top, right, bottom = (side + sampler.uniform(-0.025, 0.025) for side in box)
    if is_mirrored:
        left, right = (1 - right, 1 - left)
    return (left * canvas.width, top * canvas.height, right * canvas.width, bottom * canvas.height)


def _draw_minimal_layout(
    canvas: Canvas, sampler: RandomSampler, headline_box: Box, artwork_box: Box, align: float
) -> None:
    """Draw one object, a headline and a tagline on a flat background."""
    left, top, right, bottom = artwork_box
    inset = sampler.uniform(0.03, 0.22)
    dx = (right - left) * inset
    dy = (bottom - top) * inset
    artwork_box = (left + dx, top + dy, right - dx, bottom - dy)
    if sampler.sample_bool(0.75):
        artwork.draw_cutout(canvas, sampler, artwork_box, product_probability=0.6)
    else:
        artwork.draw_illustration(canvas, sampler, artwork_box, 0.65)
    left, top, right, bottom = headline_box
    headline_box = (left, top, right, top + (bottom - top) * 0.7)
    last_line = design_text.draw_headline(canvas, sampler, headline_box, align, is_plain=True)
    if sampler.sample_bool(0.75):
        size = min(max((last_line[3] - last_line[1]) * sampler.uniform(0.3, 0.55), 8), 22)
        box = (left, last_line[3] + size * 0.4, right, last_line[3] + size * 2.8)
        style = design_text.sample_body_style(canvas, sampler, box, size, align)
        canvas.draw_paragraph(sampler.sample_words(3, 8), box, style)


def _draw_photographic_layout(canvas: Canvas, sampler: RandomSampler) -> None:
    """Draw an advertisement that is one photo, with a wordmark in light type and little else."""
    artwork.draw_photo(canvas, sampler, canvas.bounds, "background")
    text = sampler.sample_words(1, sampler.choice([1, 2, 2, 4]))
    text = text.upper() if sampler.sample_bool(0.7) else text.title()
    text = " ".join(text) if len(text) < 12 and sampler.sample_bool(0.25) else text
    font = sampler.choose_font(
        display=sampler.sample_bool(0.3),
        serif=sampler.sample_bool(0.5),
        bold=sampler.sample_bool(0.2),
    )
    width = canvas.width * sampler.uniform(0.45, 0.95)
    size = min(width / measure_text(text, font, 1), canvas.height * 0.3)
    align = sampler.choice([0, 0.5, 0.5, 1])
    x = canvas.width * (0.03 + 0.94 * align)
    y = (canvas.height - size * 1.2) * sampler.choice([0.05, 0.95, sampler.random()])
    background = canvas.get_mean_colour((0, y, canvas.width, y + size))
    colour = sampler.sample_foreground(background, grey_probability=0.8)
    style = TextStyle(
        font, size, colour, 0.92, align, plane="title", opacity=min(1, sampler.uniform(0.7, 1.6))
    )
    bottom = canvas.draw_text(text, x, y, style)[3]
    if size < MIN_WORDMARK_SIZE or sampler.sample_bool(0.4):
        top = bottom + 6 if bottom < canvas.height * 0.8 else canvas.height * 0.05
        box = (canvas.width * 0.04, top, canvas.width * 0.96, min(top + 70, canvas.height))
        design_text.draw_body(canvas, sampler, box, align, size * 0.5)
    if sampler.sample_bool(0.5):
        design_text.draw_corner_logo(canvas, sampler, 0.55)


def _draw_full_layout(
    canvas: Canvas, sampler: RandomSampler, boxes: list[Box], align: float
) -> None:
    headline_box, artwork_box, body_box = boxes
    if sampler.sample_bool(0.33):
        artwork.draw_photo(canvas, sampler, canvas.bounds, "background")
        if sampler.sample_bool(0.4):
            ramp = Image.linear_gradient("L").rotate(180 * (headline_box[1] < canvas.height / 3))
            canvas.image.paste(BLACK, mask=scale_mask(ramp, 1.3, -0.4).resize(canvas.size))
    else:
        draw_background(canvas, sampler)
        draw_artwork(canvas, sampler, artwork_box)
    for box in (headline_box, body_box):
        if sampler.sample_bool(0.12):
            is_band = canvas.width < canvas.height and sampler.sample_bool(0.6)
            panel = (0, box[1] - 6, canvas.width, box[3]) if is_band else box
            canvas.fill_opaque(panel, sampler.sample_colour())
    last_line = design_text.draw_headline(canvas, sampler, headline_box, align)
    if sampler.sample_bool(0.85):
        design_text.draw_body(canvas, sampler, body_box, align, (last_line[3] - last_line[1]) * 0.7)
    if sampler.sample_bool(0.45):
        design_text.draw_small_print(canvas, sampler)
    for _ in range(sampler.choice([0, 0, 1, 1, 2])):
        design_text.draw_corner_logo(canvas, sampler, 0.55)
    if sampler.sample_bool(0.12):
        design_text.draw_badge(canvas, sampler)
    if sampler.sample_bool(0.12):
        canvas.draw.rectangle(canvas.bounds, None, sampler.sample_colour(), sampler.randint(2, 12))


def draw_artwork(canvas: Canvas, sampler: RandomSampler, box: Box) -> None:
    form = sampler.choose_weighted({
        "cutout": 34, "rectangle": 15, "ellipse": 5, "collage": 7, "illustration": 22,
        "cluster": 11, "none": 6,
    })  # fmt: skip
    if form == "cutout":
        artwork.draw_cutout(canvas, sampler, box, product_probability=0.35)
    elif form == "illustration":
        artwork.draw_illustration(canvas, sampler, box, sampler.uniform(0.58, 0.7))
    elif form == "collage":
        for cell in split_box(box, sampler.randint(2, 3), sampler.randint(1, 2), 6):
            artwork.draw_photo(canvas, sampler, cell, "rectangle")
    elif form == "cluster":
        count = sampler.randint(2, 12)
        side = min(get_box_size(box)) / count**0.45
        for _ in range(count):
            x = sampler.uniform(box[0], box[2] - side)
            y = sampler.uniform(box[1], box[3] - side)
            artwork.draw_illustration(
                canvas, sampler, (x, y, x + side, y + side), 0.56 - count / 100
            )
    elif form != "none":
        artwork.draw_photo(canvas, sampler, box, form)
