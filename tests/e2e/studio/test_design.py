"""Design check: boxes on one or two finished images."""

import re
from urllib.parse import quote

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.canvas import save_document, wait_until_idle
from tests.support.images import encode_image
from tests.support.studio import build_file, dispatch_file_event, drag_mouse, get_button


@pytest.fixture
def page(open_view, add_image):
    """Version A is a poster, with a box around its title and one around its small print."""
    page = open_view(f"#/design?key={quote(add_image('poster.png'))}", expected_errors="415")
    expect(page.locator(".heat").first).to_be_visible()
    drag_mouse(page, (0.03, 0.04), (0.97, 0.135))
    drag_mouse(page, (0.3, 0.91), (0.7, 0.95))
    expect(page.locator("tbody tr")).to_have_text(
        [re.compile("Box 2.*rank 2"), re.compile("Box 1.*rank 1")]
    )
    return page


def test_a_pasted_file_is_compared_and_an_invalid_one_changes_nothing(page, samples, server):
    without_title = Image.open(samples / "poster.png").convert("RGB")
    without_title.paste(without_title.getpixel((0, 0)), (0, 0, 900, 240))
    dispatch_file_event(page, "paste", "pasted.png", encode_image(without_title))
    comparison = re.compile(r"rank 1.*-\d{2,3} points")
    expect(page.locator("tbody tr").last).to_contain_text(comparison)
    assert server.get_state("pasted.png")["error"]["code"] == "not_found"
    page.locator("input[type=file]").last.set_input_files(build_file("b.png", b"invalid"))
    expect(page.get_by_role("alert")).to_contain_text("b.png: is not a")
    expect(page.locator("tbody tr").last).to_contain_text(comparison)
    versions = save_document(page, server)["versions"]
    assert [[box["id"] for box in each["elements"]] for each in versions] == [[1, 2], [1, 2]]


def test_a_format_that_browsers_lack_opens_and_boxes_apply_to_both_versions(page, samples):
    tiff = encode_image(Image.open(samples / "poster.png").resize((225, 300)), "TIFF")
    with page.expect_file_chooser() as chooser:
        get_button(page, "Open version B").click()
    chooser.value.set_files(build_file("poster.tif", tiff))
    expect(page.locator(".target")).to_have_count(4)
    wait_until_idle(page)
    drag_mouse(page, (0.2, 0.4), (0.8, 0.6))
    expect(get_button(page, "Box 3 in version B")).to_be_attached()
    page.keyboard.press("Delete")
    expect(page.locator(".target")).to_have_count(4)


def test_boxes_survive_leaving_the_view(page):
    page.get_by_role("link", name="Charts").click()
    expect(page.locator(".target")).to_have_count(0)
    page.keyboard.press("Delete")
    page.get_by_role("link", name="Design check").click()
    expect(page.locator(".target")).to_have_count(2)
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.dialog_messages == []


def test_a_box_is_drawn_inside_another_resized_and_deleted(page):
    drag_mouse(page, (0.1, 0.3), (0.9, 0.8))
    drag_mouse(page, (0.3, 0.4), (0.6, 0.6))
    inner_box = get_button(page, "Box 4")
    expect(inner_box).to_be_focused()
    width = inner_box.bounding_box()["width"]
    drag_mouse(page, (0.61, 0.5), (0.76, 0.5))
    assert inner_box.bounding_box()["width"] == pytest.approx(1.5 * width, abs=5)
    page.keyboard.press("Shift+Tab")
    outer_box = get_button(page, "Box 3")
    before = outer_box.bounding_box()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Shift+ArrowDown")
    after = outer_box.bounding_box()
    assert after["x"] > before["x"]
    assert after["height"] > before["height"]
    page.keyboard.press("Delete")
    expect(page.locator("tbody tr")).to_have_count(3)
