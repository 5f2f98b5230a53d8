"""Images with exact labels, for testing planners without a model."""

import io
from collections import defaultdict
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from keepsight.analysis.importance import Analysis
from keepsight.domain.geometry import Rect
from keepsight.domain.kinds import KINDS
from keepsight.imaging.decoded_image import DecodedImage, get_analysis_image_size
from keepsight.imaging.fonts import get_font_directory
from keepsight.inference.contract import CHANNELS, MAP_SIDE
from keepsight.planning.context import PlanningContext

BLUE = (30, 90, 200)
CHART_STYLES = [
    "plain", "tinted", "dark", "framed", "colored_frame", "title_bar", "header_legend", "jpeg",
]  # fmt: skip
RELEASED_CHANNEL_COUNT = 6  # in maps of format version 1


@cache
def load_font(size):
    return ImageFont.truetype(get_font_directory() / "Roboto-Regular.ttf", size)


def create_maps(boxes_by_label):
    """Boxes are fractions. A label is a channel, `attention`, or `marks` for faint attention."""
    maps = np.zeros((len(CHANNELS), MAP_SIDE, MAP_SIDE), np.uint8)
    for label, boxes in boxes_by_label.items():
        for box in boxes:
            left, top, right, bottom = Rect(*box).scale(MAP_SIDE, MAP_SIDE).round()
            cells = np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]
            if label != "subject":
                maps[:3, *cells] = 20 if label in ("marks", "notes") else 200
            for channel in {label, "text" if label in ("title", "notes") else label} & {*CHANNELS}:
                maps[CHANNELS.index(channel), *cells] = 255
    return maps


def create_context(size, kind="photo", chart_probability=0.0, **boxes_by_label):
    """Draws stripes in each box, on noise for a photo and on white for other kinds."""
    image = Image.new("RGB", get_analysis_image_size(size), "white")
    if kind == "photo":
        noise = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
        image = Image.fromarray(noise).resize(image.size)
    for boxes in boxes_by_label.values():
        for box in boxes:
            left, top, right, bottom = Rect(*box).scale(*image.size).round()
            for x in range(left, right - 3, 6):
                image.paste(BLUE, (x, top, x + 4, bottom))
    kinds = dict.fromkeys(KINDS, 0.0) | {"chart": chart_probability} | {kind: 1 - chart_probability}
    return PlanningContext(Analysis(size, kinds, create_maps(boxes_by_label)), image)


def get_decoded_image(context):
    return DecodedImage(context.size, [context.image], (0, 0, *context.image.size))


def keeps_box(plan, size, box):
    """Whether one block holds `box`, which is in fractions of `size`, give or take a pixel."""
    rect = Rect(*box).scale(*size)
    return any(
        source.expand(1, 1).scale(1, 1).intersect(rect) == rect for source, _ in plan.placements
    )


class Graphic:
    """Draws a chart or a design, and records the pixel bounds of what it draws by label."""

    def __init__(self, size, kind, background="white"):
        self.image = Image.new("RGB", size, background)
        self.draw = ImageDraw.Draw(self.image)
        self.kind = kind
        self.rects = defaultdict(list)

    def add_text(self, label, position, text, size, color="black", anchor="la"):
        self.draw.text(position, text, color, load_font(size), anchor)
        self.rects[label].append(Rect(*self.draw.textbbox(position, text, load_font(size), anchor)))

    def add_shape(self, label, rect, color=BLUE):
        self.image.paste(color, rect)
        self.rects[label].append(Rect(*rect))

    def create_context(self, channel_count=None):
        width, height = size = self.image.size
        maps = create_maps(
            {
                label: [rect.scale(1 / width, 1 / height) for rect in rects]
                for label, rects in self.rects.items()
            }
        )
        kinds = dict.fromkeys(KINDS, 0.0) | {self.kind: 1.0}
        analysis_image = DecodedImage(size, [self.image], (0, 0, *size)).analysis_image
        return PlanningContext(Analysis(size, kinds, maps[:channel_count]), analysis_image)

    def keeps_pixels(self, plan, label):
        """Whether the blocks hold every pixel of `label` that differs from its surroundings."""
        gray = np.asarray(self.image.convert("L"), int)
        kept = np.zeros(gray.shape, bool)
        for left, top, right, bottom in (block.source for block in plan.blocks):
            kept[top:bottom, left:right] = True
        for left, top, right, bottom in self.rects[label]:
            area = np.s_[top:bottom, left:right]
            if not kept[area][np.abs(gray[area] - gray[top - 2, left - 2]) > 40].all():
                return False
        return True


def draw_bar_chart(style="plain", row_count=6):
    """`style` is one of `CHART_STYLES`."""
    background = {"tinted": "#fdf1e4", "dark": "#14181f"}.get(style, "white")
    color = "white" if style == "dark" else "black"
    bottom = 170 + 36 * row_count
    chart = Graphic((520, bottom + 170), "chart", background)
    title_color = color
    if style == "framed":
        chart.draw.rounded_rectangle((8, 8, 511, bottom + 161), 14, None, "#888", 3)
    elif style == "colored_frame":
        chart.draw.rectangle((0, 0, 519, bottom + 169), None, "#c22", 6)
    elif style == "title_bar":
        chart.image.paste("#223355", (0, 0, 520, 100))
        title_color = "white"
    if style == "header_legend":
        chart.add_text("title", (30, 30), "Rides by district", 24, title_color)
        chart.add_shape("legend", (400, 38, 414, 52))
        chart.add_text("legend", (420, 36), "Weekdays", 15, color)
    else:
        chart.add_text("title", (30, 28), "The harbour leads the city on cycling,", 26, title_color)
        chart.add_text("title", (30, 60), "and the hills are catching up", 26, title_color)
    chart.add_text("text", (30, 112), "Share of journeys made by bicycle, in percent", 17, "#888")
    for row in range(row_count):
        top = 160 + 36 * row
        chart.add_text("plot", (130, top + 3), f"District {row}", 15, color, "ra")
        chart.add_shape("plot", (140, top, 480 - 300 * row // row_count, top + 24))
    for index in range(4):
        chart.add_text("plot", (140 + 110 * index, bottom - 8), str(10 * index), 14, color, "ma")
    chart.add_text("plot", (300, bottom + 14), "Share of all journeys", 14, color, "ma")
    for index, line in enumerate(
        [
            "Note: journeys of under five hundred metres are left out, and so are",
            "journeys that start or end outside the boundary of the city as it was",
            "drawn at the time of the count.",
            "Source: the city's annual count.",
        ]
    ):
        chart.add_text("notes", (30, bottom + 60 + 20 * index), line, 14, "#888")
    if style == "jpeg":
        chart.image.save(file := io.BytesIO(), "jpeg", quality=60)
        chart.image = Image.open(file)
    return chart


def draw_poster(background="#e8d9b5"):
    poster = Graphic((600, 900), "design", background)
    poster.add_text("title", (300, 90), "Summer Fair", 64, anchor="ma")
    poster.add_text("text", (300, 175), "Saturday on the quay", 26, anchor="ma")
    poster.add_shape("subject", (150, 380, 450, 720))
    poster.rects["attention"] = poster.rects["subject"]
    return poster
