import numpy as np
import pytest
from PIL import Image

from keepsight import Box, Choice
from keepsight.domain.geometry import Rect
from keepsight.planning.methods import create_plan
from keepsight.rendering.draw import draw_plan
from tests.support.layout_measures import compute_zoom
from tests.support.planning import (
    BLUE,
    CHART_STYLES,
    RELEASED_CHANNEL_COUNT,
    Graphic,
    create_context,
    draw_bar_chart,
    draw_poster,
    get_decoded_image,
)

SIZES = [(300, 200), (1200, 630), (1200, 300), (600, 900), (600, 600)]


def find_target(plan, rect):
    """Returns the target of the block that holds the centre of `rect`."""
    center = Rect(*rect).expand(-(rect.width // 2) + 1, -(rect.height // 2) + 1)
    return next(Rect(*each.target) for each in plan.blocks if center.intersect(Rect(*each.source)))


@pytest.mark.parametrize("channel_count", [None, RELEASED_CHANNEL_COUNT])
@pytest.mark.parametrize("style", CHART_STYLES)
def test_a_chart_keeps_its_data_and_header_and_is_larger_than_padded(style, channel_count):
    chart = draw_bar_chart(style)
    context = chart.create_context(channel_count)
    for size in SIZES:
        plan = create_plan(context, size, "auto")
        assert all(chart.keeps_pixels(plan, label) for label in ("plot", "legend", "title", "text"))
    banner = create_plan(context, (1200, 300), "auto")
    title, plot = (find_target(banner, chart.rects[label][0]) for label in ("title", "plot"))
    assert banner.method == "reflow" and title.right <= plot.left
    assert compute_zoom(banner, context.size) > 1.5


def test_a_card_keeps_the_title_above_the_plot():
    chart = draw_bar_chart()
    plan = create_plan(chart.create_context(), (600, 600), "auto")
    title, plot = (find_target(plan, chart.rects[label][0]) for label in ("title", "plot"))
    assert title.bottom <= plot.top


def test_notes_are_dropped_and_the_source_line_stays_where_there_is_room():
    chart = draw_bar_chart()
    chart.rects["source"] = chart.rects["notes"][-1:]
    plan = create_plan(chart.create_context(), (1200, 300), "auto")
    assert chart.keeps_pixels(plan, "source") and not chart.keeps_pixels(plan, "notes")


def test_jpeg_ringing_costs_no_zoom():
    clean, noisy = (draw_bar_chart(style).create_context() for style in ("plain", "jpeg"))
    for size in SIZES:
        expected = compute_zoom(create_plan(clean, size, "auto"), clean.size)
        assert compute_zoom(create_plan(noisy, size, "auto"), noisy.size) > 0.97 * expected


def test_a_colored_frame_stays_where_dropping_it_gains_little():
    context = draw_bar_chart("colored_frame").create_context()
    assert create_plan(context, (600, 900), "auto").blocks[0].source == context.bounds


def test_tick_labels_that_the_model_takes_for_notes_are_kept():
    chart = draw_bar_chart()
    for index in range(5):
        chart.add_text("notes", (30 + 100 * index, chart.image.height - 24), f"202{index}", 14)
    chart.rects["ticks"] = chart.rects["notes"][-5:]
    context = chart.create_context()
    assert all(chart.keeps_pixels(create_plan(context, size, "auto"), "ticks") for size in SIZES)


@pytest.mark.parametrize(
    ("key_size", "color"), [((12, 12), BLUE), ((12, 12), "gray"), ((26, 2), "gray")]
)
def test_a_legend_that_the_model_takes_for_notes_is_kept(key_size, color):
    chart = draw_bar_chart()
    bottom = chart.image.height
    top = bottom - 16 - key_size[1] // 2
    chart.add_shape("notes", Rect(0, 0, *key_size).translate(30, top), color)
    chart.add_text("notes", (36 + key_size[0], bottom - 24), "Journeys by bicycle on weekdays", 14)
    chart.rects["swatch"] = chart.rects["notes"][-2:]
    context = chart.create_context()
    assert all(chart.keeps_pixels(create_plan(context, size, "auto"), "swatch") for size in SIZES)


def test_the_top_grid_line_and_its_label_stay_with_the_plot():
    chart = Graphic((500, 700), "chart")
    chart.add_text("title", (20, 20), "The harbour leads the city on cycling", 26)
    chart.add_text("text", (20, 70), "100", 16)
    chart.add_shape("text", (54, 79, 480, 80), "gray")
    chart.add_shape("plot", (20, 160, 480, 680))
    plan = create_plan(chart.create_context(), (1200, 300), "auto")
    label, plot = (find_target(plan, chart.rects[name][0]) for name in ("text", "plot"))
    assert label == plot


def test_a_long_title_wraps_between_words_in_reading_order():
    chart = Graphic((600, 700), "chart")
    words, x = ["More", "people", "cycle", "to", "work", "than", "drive", "in", "summer"], 20
    for word in words:
        chart.add_text("title", (x, 20), word, 22)
        x = chart.rects["title"][-1].right + 8
    chart.add_shape("plot", (20, 160, 580, 680))
    plan = create_plan(chart.create_context(), (1000, 600), "auto")
    sources = [Rect(*block.source) for block in plan.blocks]
    for word in chart.rects["title"]:
        letters = word.expand(-3, -1)
        assert any(source.intersect(letters) == letters for source in sources)
    tops = [find_target(plan, word).top for word in chart.rects["title"]]
    assert tops == sorted(tops) and len(set(tops)) > 1


def test_a_chart_on_a_gradient_is_padded_whole():
    chart = draw_bar_chart()
    gradient = Image.linear_gradient("L").resize(chart.image.size).convert("RGB")
    chart.image = Image.blend(chart.image, gradient, 0.3)
    plan = create_plan(chart.create_context(), (1200, 300), "reflow")
    assert plan.method == "pad" and plan.importance_kept == 1


def test_summary_drops_whole_rows_from_the_middle_behind_a_fade():
    chart = draw_bar_chart(row_count=16)
    context = chart.create_context()
    plan = create_plan(context, (300, 200), "summary")
    bars = chart.rects["plot"][1:32:2]
    chart.rects["ends"] = [*bars[:2], *bars[-2:], *chart.rects["plot"][32:]]
    assert chart.keeps_pixels(plan, "ends") and chart.keeps_pixels(plan, "title")
    assert len(plan.faded_rows) == 2 and plan.faded_columns is None
    assert not any(bar.top + 2 < row < bar.bottom - 2 for bar in bars for row in plan.faded_rows)
    whole = create_plan(context, (300, 200), "auto")
    assert compute_zoom(plan, context.size) > 1.2 * compute_zoom(whole, context.size)
    pixels = np.asarray(draw_plan(get_decoded_image(context), plan).convert("L"))
    left, _, right, bottom = find_target(plan, bars[0])
    assert pixels[bottom - 1, left:right].min() > 240


@pytest.mark.parametrize("marks", ["columns", "line"])
def test_summary_never_cuts_a_value_axis_or_a_line(marks):
    chart = Graphic((500, 900), "chart")
    for index in range(12):
        chart.add_text("plot", (50, 60 + 68 * index), str(110 - 10 * index), 16, anchor="ra")
        if marks == "columns":
            chart.add_shape("plot", (80 + 33 * index, 70 + 60 * index, 100 + 33 * index, 830))
    if marks == "line":
        chart.draw.line([(80, 820), (250, 300), (460, 70)], BLUE, 5)
    plan = create_plan(chart.create_context(), (300, 200), "summary")
    assert not plan.fades and chart.keeps_pixels(plan, "plot")


def test_a_posters_blocks_go_side_by_side_in_a_banner():
    poster = draw_poster()
    context = poster.create_context()
    plan = create_plan(context, (1200, 300), "auto")
    title, text, subject = (
        find_target(plan, poster.rects[label][0]) for label in ("title", "text", "subject")
    )
    assert title == text and title.right <= subject.left
    assert all(poster.keeps_pixels(plan, label) for label in ("title", "text", "subject"))
    assert compute_zoom(plan, context.size) > 1.8


def test_a_price_lists_columns_stay_side_by_side():
    menu = Graphic((900, 400), "design")
    for row in range(5):
        menu.add_text("text", (40, 40 + 70 * row), f"Soup of day {row}", 40)
        menu.add_text("text", (620, 40 + 70 * row), f"{row + 4}.50 a bowl", 40)
    plan = create_plan(menu.create_context(), (600, 900), "auto")
    name, price = (find_target(plan, rect) for rect in menu.rects["text"][:2])
    assert price.top < name.bottom


def test_a_design_whose_edges_are_mostly_background_is_padded_with_its_color():
    poster = draw_poster()
    poster.add_shape("subject", (0, 300, 200, 500), "red")
    assert create_plan(poster.create_context(), (1200, 630), "pad").fill == (0xE8, 0xD9, 0xB5)


def test_the_color_inside_a_hairline_is_continued():
    poster = draw_poster()
    poster.draw.rectangle((0, 0, 599, 899), None, "black", 2)
    assert create_plan(poster.create_context(), (1200, 630), "pad").fill == (0xE8, 0xD9, 0xB5)


def test_a_design_with_the_requested_aspect_ratio_is_unchanged():
    plan = create_plan(draw_poster().create_context(), (400, 600), "auto")
    assert [(each.source, each.target) for each in plan.blocks] == [
        ((0, 0, 600, 900), (0, 0, 400, 600))
    ]


def test_a_logo_that_the_model_misses_is_kept():
    poster = draw_poster()
    poster.add_shape("logo", (520, 830, 570, 870), "red")
    context = poster.create_context()
    context.analysis.maps[:, 62:] = 0
    assert all(poster.keeps_pixels(create_plan(context, size, "auto"), "logo") for size in SIZES)


def test_empty_bands_are_dropped_from_a_design_of_two_panels():
    poster = Graphic((600, 900), "design", "#203050")
    poster.image.paste("#f0c040", (0, 450, 600, 900))
    poster.add_text("title", (20, 30), "Summer Fair on the quay", 50, "white")
    poster.add_text("text", (20, 820), "Saturday from ten until dusk", 44)
    plan = create_plan(poster.create_context(), (1200, 630), "auto")
    assert plan.method == "condense" and plan.placed is None
    assert poster.keeps_pixels(plan, "title") and poster.keeps_pixels(plan, "text")


@pytest.mark.parametrize(("kind", "is_top"), [("other", True), ("design", True), ("chart", False)])
def test_a_very_tall_page_shows_its_top_unless_it_is_a_chart(kind, is_top):
    context = create_context((800, 6000), kind, text=[(0.1, 0.01, 0.9, 0.99)])
    plan = create_plan(context, (1200, 630), "auto")
    assert plan.rows[0][0] < 100 and (plan.rows[-1][1] < 600) == is_top


@pytest.mark.parametrize("kind", ["icon", "other"])
def test_auto_pads_icons_and_other_graphics(kind):
    context = create_context((1000, 1000), kind, marks=[(0.3, 0.3, 0.6, 0.6)])
    plan = create_plan(context, (1200, 300), "auto")
    assert (plan.method, plan.placed) == ("pad", (450, 0, 750, 300))


@pytest.mark.parametrize("method", ["auto", "subject", "face", "reflow", "summary"])
def test_an_editors_small_box_does_not_cut_an_icon(method):
    icon = Graphic((800, 800), "icon")
    icon.add_shape("marks", (100, 100, 700, 700))
    choice = Choice(box=Box(left=0.4, top=0.4, right=0.5, bottom=0.5))
    plan = create_plan(icon.create_context(), (1200, 300), method, choice)
    assert plan.keeps_box and icon.keeps_pixels(plan, "marks")
