"""The canvas's icon mode."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from keepsight.domain.icon_document import SHAPE_TYPES, IconDocument
from keepsight.services.icon_authoring import rasterize_icon_png
from tests.support.canvas import (
    build_icon_canvas,
    build_shape,
    click_button,
    export_document,
    save_document,
    set_fields,
    store_canvas,
    wait_until_idle,
)
from tests.support.studio import get_button


def test_every_shape_and_colour_is_drawn_as_the_server_draws_it(open_view, server):
    page = open_view("#/canvas?new=icon")
    for label, concept in (("Your concept", "<b>Up"), ("A second", "Over"), ("A third", "Out")):
        page.get_by_role("textbox", name=label).fill(concept)
    page.keyboard.press("Enter")
    click_button(page, "Over")
    expect(page.get_by_role("timer")).to_be_hidden()
    expect(page.locator(".palette > *")).to_have_count(10)
    for index, shape_type in enumerate(SHAPE_TYPES):
        click_button(page, f"Add {shape_type}")
        set_fields(page, X=100 + index % 4 * 100, Y=100 + index // 4 * 150, Angle=index * 25)
        if index:
            page.locator(".swatch").nth(index).click()
    document = save_document(page, server)
    assert (document["triplet"], document["title"]) == (["<b>Up", "Over", "Out"], "Over")
    icon = IconDocument(**document["icon"])
    assert (icon.shapes[0].color, len({shape.color for shape in icon.shapes})) == ("grey", 10)
    wait_until_idle(page)
    score = server.http.post("/v1/canvas/appeal", json=document["icon"]).json()["score"]
    assert float(page.get_by_label("Appeal score").text_content()) == pytest.approx(score, abs=0.01)
    files = (export_document(page, server, "png"), io.BytesIO(rasterize_icon_png(icon)))
    drawn, rendered = (np.asarray(Image.open(f).convert("RGB").reduce(4), float) for f in files)
    assert np.abs(drawn - rendered).max() < 24


def test_a_proposal_is_ignored_or_taken_and_undone(open_view, server):
    original = build_icon_canvas(
        build_shape("circle", 256, 256, 420, 420, "blue"),
        build_shape("diamond", 256, 256, 260, 260, "white"),
    )
    page = open_view(f"#/canvas?id={store_canvas(server, original)}")
    proposal = get_button(page, "Take proposal 1")
    get_button(page, "Novelty").click()
    click_button(page, "Ignore")
    expect(proposal).to_have_count(0)
    expect(page.locator(".canvas-status")).to_have_text("Saved")
    get_button(page, "Random").click()
    proposal.click()
    expect(page.get_by_label("Appeal score")).to_have_text(proposal.text_content())
    assert save_document(page, server)["icon"]["shapes"] != list(original["icon"]["shapes"])
    click_button(page, "Undo")
    assert save_document(page, server)["icon"]["shapes"] == list(original["icon"]["shapes"])


def test_the_timer_locks_the_icon_which_can_still_be_saved(open_view, server):
    page = open_view("#/canvas?new=icon", is_phone=True)
    page.get_by_label("Five-minute timer").check()
    page.clock.install()
    click_button(page, "Govern")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"5:00|4:[3-5]\d"))
    click_button(page, "Add heart")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    page.clock.fast_forward("05:00")
    expect(page.get_by_role("alert")).to_contain_text("Time is up")
    page.keyboard.press("Control+z")
    document = save_document(page, server)
    assert (document["concept_index"], len(document["icon"]["shapes"])) == (1, 1)
    click_button(page, "Start again")
    click_button(page, "Hide")
    expect(get_button(page, "Undo")).to_be_disabled()
    click_button(page, "Add star")
    expect(page.locator(".target")).to_have_count(1)
