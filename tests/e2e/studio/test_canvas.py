"""The canvas's design mode, and the editing that both modes share."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.canvas import (
    build_design,
    build_shape,
    build_text,
    click_button,
    export_document,
    save_document,
    set_fields,
    store_canvas,
    wait_until_idle,
)
from tests.support.images import encode_image
from tests.support.studio import (
    dispatch_file_event,
    drag_finger,
    drag_mouse,
    get_button,
    get_surface_point,
)

SQUARE = build_shape("square", 600, 400, 400, 400, "#e03131")
MARKUP = '</text><script>alert("a")</script> & <img src=x>'


@pytest.fixture
def open_design(open_view, server):
    def open_design(*elements, **options):
        canvas_id = store_canvas(server, build_design(*elements))
        page = open_view(f"#/canvas?id={canvas_id}", **options)
        expect(page.locator(".artboard").first).to_be_visible()
        wait_until_idle(page)
        return page

    return open_design


def save_elements(page, server):
    return save_document(page, server)["versions"][0]["elements"]


def get_geometry(element):
    return [element[name] for name in ("x", "y", "width", "height", "rotation")]


@pytest.mark.parametrize("drag", [drag_mouse, drag_finger])
def test_a_pointer_moves_resizes_and_rotates_and_each_gesture_is_one_undo_step(
    open_design, server, drag
):
    page = open_design(SQUARE, is_phone=drag is drag_finger)
    page.locator(".artboard").first.evaluate("each => each.scrollIntoView({block: 'center'})")
    handle_offset = 20 / page.locator(".artboard").first.bounding_box()["height"]
    drag(page, (0.5, 0.5), (0.25, 0.5))
    drag(page, (500 / 1200, 0.5), (700 / 1200, 0.5))
    drag(page, (400 / 1200, 0.25 - handle_offset), (0.8, 0.5))
    (element,) = save_elements(page, server)
    assert get_geometry(element) == pytest.approx([400, 400, 600, 400, 90], abs=8)
    for expected in ([400, 400, 600, 400, 0], [300, 400, 400, 400, 0], get_geometry(SQUARE)):
        click_button(page, "Undo")
        assert get_geometry(save_elements(page, server)[0]) == pytest.approx(expected, abs=8)
    expect(get_button(page, "Undo")).to_be_disabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_the_keyboard_alone_adds_and_edits_a_shape(open_design, server):
    page = open_design(SQUARE)
    get_button(page, "Add circle").press("Enter")
    keys = "ArrowRight ArrowRight Shift+ArrowDown r r Shift+R PageDown Control+d Delete"
    for key in keys.split():
        page.keyboard.press(key)
    get_button(page, "Circle 2").focus()
    for key in ("p", *["Tab"] * 5, "Space", "Escape"):
        page.keyboard.press(key)
    expect(get_button(page, "Circle 2")).to_be_focused()
    circle, square = save_elements(page, server)
    assert get_geometry(circle) == [624, 406, 300, 312, 15]
    assert (circle["color"], square["type"]) == ("#1c62d6", "square")
    for key in ("Control+z", "Control+z", "Control+z", "Control+y"):
        page.keyboard.press(key)
    assert [each["type"] for each in save_elements(page, server)] == ["circle", "square", "circle"]


def test_a_typed_value_goes_to_its_element_and_stays_within_the_limits(open_design, server):
    page = open_design(SQUARE, build_shape("circle", 150, 150, 200, 200, "#111111"))
    page.mouse.click(*get_surface_point(page, 0.5, 0.5))
    set_fields(page, X=99999, Height=-5, Angle=-90)
    page.get_by_label("Width").fill("123")
    page.mouse.click(*get_surface_point(page, 0.125, 0.19))
    expect(page.get_by_label("Width")).to_have_value("200")
    assert get_geometry(save_elements(page, server)[0]) == [1200, 400, 123, 4, 270]


def test_scores_the_map_and_previews_follow_a_change_and_versions_compare(open_design):
    page = open_design(build_text("Harvest fair", 600, 200, 150), build_text("Free", 600, 620, 14))
    rows = page.locator("tbody tr")
    expect(rows).to_have_text([re.compile("Free.*rank 2"), re.compile("Harvest.*rank 1")])
    expect(page.locator(".canvas-previews figcaption")).to_have_text(["banner", "square", "column"])
    click_button(page, "Compare with a copy")
    wait_until_idle(page)
    images = [page.locator(".heat").last, page.locator(".canvas-previews img").first]
    urls = [image.get_attribute("src") for image in images]
    for name, size in (("Free", 220), ("Harvest fair", 14)):
        get_button(page, f"{name} in version B").focus()
        set_fields(page, Size=size)
    expect(rows).to_have_text(
        [re.compile(r"rank 2.*rank 1\+\d+ points"), re.compile(r"rank 1.*rank 2-\d+ points")]
    )
    for image, url in zip(images, urls, strict=True):
        expect(image).not_to_have_attribute("src", url)
    click_button(page, "Remove version A")
    expect(rows).to_have_text([re.compile("Free.*rank 1"), re.compile("Harvest.*rank 2")])


def test_a_failed_analysis_leaves_no_outdated_scores(open_design):
    page = open_design(SQUARE, expected_errors="ERR_FAILED")
    page.route("**/v1/analyse*", lambda route: route.abort())
    click_button(page, "Add star")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    expect(page.locator("tbody")).not_to_contain_text("rank")
    expect(page.locator(".heat").first).to_be_hidden()


def test_a_design_reopens_whole_and_both_exports_match_with_text_as_text(
    open_view, add_image, server
):
    key = add_image("icon.png")
    page = open_view("#/canvas?new=design")
    page.get_by_label("Title").fill(f"../{MARKUP}")
    click_button(page, "Add image")
    page.get_by_label("Search the library").fill(key)
    click_button(page, key)
    expect(page.locator(".target")).to_have_count(1)
    set_fields(page, X=250, Angle=30)
    dispatch_file_event(page, "drop", "a.png", encode_image(Image.new("RGB", (90, 60), "teal")))
    expect(page.locator(".target")).to_have_count(2)
    set_fields(page, X=900)
    click_button(page, "Add text")
    page.keyboard.insert_text(f"{MARKUP}\x01")
    page.keyboard.press("Escape")
    document = save_document(page, server)
    assert document["versions"][0]["elements"][2]["text"] == MARKUP

    page.get_by_role("link", name="Canvas").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".target")).to_have_count(3)
    assert save_document(page, server) == document
    png_path, svg_path = (export_document(page, server, each) for each in ("png", "svg"))
    assert svg_path.name == "text-script-alert-a-script-img-src-x.svg"
    svg = ElementTree.parse(svg_path)
    assert svg.findtext("{*}title") == f"../{MARKUP}"
    assert "".join(svg.find(".//{*}text").itertext()).replace(" ", "") == MARKUP.replace(" ", "")
    query = {"key": svg_path.name, "size": "1200x", "format": "png"}
    rendered = Image.open(io.BytesIO(server.http.post("/v1/render", params=query).content))
    expected, actual = (
        np.asarray(each.convert("RGB").reduce(8), float)
        for each in (Image.open(png_path), rendered)
    )
    assert expected[33, 140].tolist() == [0, 128, 128]
    assert np.abs(expected - actual).max() < 48
    assert export_document(page, server, "png") != png_path
    assert page.dialog_messages == []


def test_an_image_that_a_save_removed_is_stored_again_after_undo(open_design, server):
    page = open_design()
    dispatch_file_event(page, "paste", "a.png", encode_image(Image.new("RGB", (90, 60), "teal")))
    expect(page.locator(".target")).to_have_count(1)
    save_document(page, server)
    for name in ("Delete", "Undo"):
        click_button(page, name)
        save_document(page, server)
    page.reload()
    expect(get_button(page, "Image 1")).to_be_attached()


def test_a_conflicting_save_becomes_a_copy_and_a_canvas_is_deleted(open_design, open_view, server):
    page = open_design(SQUARE, expected_errors="409")
    other_page = open_view(page.url.removeprefix(f"{server.url}/"))
    other_page.get_by_label("Title").fill("Theirs")
    save_document(other_page, server)
    page.get_by_label("Title").fill("Mine")
    click_button(page, "Save")
    click_button(page, "Save mine as a copy")
    expect(page.locator(".canvas-status")).to_have_text("Saved")
    click_button(page, "Add star")
    page.get_by_role("link", name="Canvas").click()
    expect(page.locator(".card b").nth(1)).to_have_text("Theirs")
    assert page.dialog_messages == ["Leave without saving your changes?"]
    click_button(page, "Delete Mine (copy)")
    expect(page.locator(".card b").first).to_have_text("Theirs")
    assert server.http.get("/v1/canvases").json()["canvases"][0]["title"] == "Theirs"
