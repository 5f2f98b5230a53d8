"""Editors and participants of studies, each in a browser context of their own."""

import io
import re
from zipfile import ZipFile

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.images import open_image
from tests.support.studies import Study, create_wide_image, read_csv
from tests.support.studio import expect_toast, get_button

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def send(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as anonymous:
        yield lambda method, path, is_editor, **options: (
            server.http if is_editor else anonymous
        ).request(method, path, **options)


@pytest.fixture
def open_link(open_view):
    def open_link(link, **options):
        page = open_view(link[link.index("study#") :], is_signed_in=False, **options)
        get_button(page, "Start").click()
        return page

    return open_link


def create_study(page, title):
    page.get_by_label("Title").fill(title)
    get_button(page, "Create the study").click()
    return page.get_by_label("Link for participants").input_value()


def select_image(page, key):
    page.get_by_label("Search").fill(key)
    page.get_by_role("checkbox", name=key).check()


def download_file(page, button_name):
    with page.expect_download() as download:
        get_button(page, button_name).click()
    return download.value.path().read_bytes()


def describe_image(page, text):
    page.get_by_label("What does the image show?").fill(text)
    page.locator("form button").click()


def measure_detail(view, x):
    """The mean difference of adjacent pixels, in a small square at the fraction `x` of `view`."""
    pixels = np.asarray(open_image(view.screenshot()).convert("RGB"), float)
    row, column = len(pixels) // 2, int(x * pixels.shape[1])
    return np.abs(np.diff(pixels[row - 20 : row + 20, column - 20 : column + 20], axis=1)).mean()


def draw_icon(page, concept):
    get_button(page, concept).click()
    page.get_by_role("button", name=re.compile("star", re.IGNORECASE)).first.click()
    expect(page.locator(".sidebar")).to_contain_text(re.compile(r"\d\.\d\d"))


def test_an_attention_study_runs_from_its_creation_to_a_new_crop(
    open_view, open_link, add_image, server
):
    key = add_image("noise.png", create_wide_image())
    editor = open_view("#/studies")
    editor.get_by_role("link", name="New attention study").click()
    select_image(editor, key)
    link = create_study(editor, MARKUP)

    page = open_link(link)
    expect(page.locator("#study-title")).to_have_text(MARKUP)
    view = page.get_by_role("application")
    box = view.bounding_box()
    blurred_detail = measure_detail(view, 0.9)
    view.click(position={"x": 0.9 * box["width"], "y": box["height"] / 2})
    assert measure_detail(view, 0.9) > 1.5 * blurred_detail
    view.click(position={"x": 0.1 * box["width"], "y": box["height"] / 2})
    assert measure_detail(view, 0.9) == pytest.approx(blurred_detail, rel=0.05)
    for _ in range(10):
        page.mouse.click(box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2)
    expect(page.locator(".click-count")).to_have_text("12 clicks")
    describe_image(page, f"={MARKUP}")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert page.context.cookies() == []

    get_button(editor, "Refresh").click()
    result = editor.get_by_role("article", name=key)
    expect(result).to_contain_text(re.compile(r"\d\.\d\d correlation with the model1 participant"))
    expect(result.locator("li")).to_have_text(f"={MARKUP}")
    expect(result.locator(".heat").first).to_have_css("object-fit", "fill")
    (row,) = read_csv(download_file(editor, "Export answers"))
    assert (row["description"], row["clicks"]) == (f"'={MARKUP}", "12")
    assert len(read_csv(download_file(editor, "Export clicks"))) == 12

    def fetch_crops():
        columns = server.get_state(key)["manifest"]["renditions"][1]["columns"]
        return columns, server.get_signed(key, width=50, height=50, smart=True).content

    model_crops = fetch_crops()
    get_button(result, "Use as this image's importance").click()
    expect(result).to_contain_text("In use")
    columns, url_image = fetch_crops()
    assert columns[0][0] > 190 and url_image != model_crops[1]
    result.get_by_role("link", name=key).click()
    expect(editor.get_by_text("Importance from a study")).to_be_visible()
    editor.go_back()
    get_button(result, "Return to the model").click()
    expect(get_button(result, "Use as this image's importance")).to_be_visible()
    assert fetch_crops() == model_crops

    log = server.log.read_text()
    assert "/v1/participation/clicks" in log
    participant_lines = "".join(line for line in log.splitlines() if "participation" in line)
    assert "127.0.0.1" not in participant_lines and link.rpartition(".")[2] not in log


def test_bubbles_are_placed_by_touch_and_by_keyboard(send, open_link, add_image):
    study = Study(send, keys=[add_image("poster.png")])
    phone = open_link(study.info["link"], is_phone=True)
    view = phone.get_by_role("application")
    box = view.bounding_box()
    view.tap(position={"x": 0.25 * box["width"], "y": 0.75 * box["height"]})
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
    describe_image(phone, "Answered with a finger")
    expect(phone.get_by_role("heading", name="Thank you")).to_be_visible()

    page = open_link(study.info["link"])
    expect(page.get_by_role("application")).to_be_focused()
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowUp", "Space", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Answered with keys")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    rows = read_csv(study.call("GET", "/clicks.csv").content)
    coordinates = [float(row[axis]) for row in rows for axis in "xy"]
    assert coordinates == pytest.approx([0.25, 0.75, 0.6, 0.48], abs=0.01)


def test_an_answer_survives_a_network_error(send, open_link, add_image):
    study = Study(send, keys=[add_image("poster.png"), add_image("chart.png")])
    page = open_link(study.info["link"], expected_errors="ERR_FAILED")
    page.get_by_role("application").click()
    page.route("**/clicks?*", lambda route: route.abort(), times=1)
    describe_image(page, "Typed only once")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    get_button(page, "Next image").click()
    expect(page.get_by_role("heading", name="Image 2 of 2")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Image 2 of 2")).to_be_visible()
    (row,) = read_csv(study.call("GET", "/answers.csv").content)
    assert (row["description"], row["clicks"]) == ("Typed only once", "1")


def test_an_icon_study_runs_from_a_drawing_to_training_data(open_view, open_link, add_image):
    key = add_image("icon.png")
    editor = open_view("#/studies?new=icons")
    editor.get_by_label("Triplets").fill("Calm, Silence\n")
    editor.get_by_label("Title").fill("Icons")
    get_button(editor, "Create the study").click()
    expect(editor.get_by_role("alert")).to_have_text("Line 1 needs three concepts, and has 2.")
    editor.get_by_label("Triplets").fill("Calm, Silence, Sleep\n\nNorth\tUp\tAhead")
    editor.get_by_label("Five-minute timer").check()
    link = create_study(editor, "Icons")

    author = open_link(link)
    get_button(author, "Draw an icon").click()
    draw_icon(author, "Ahead")
    expect(author.get_by_role("timer")).to_have_text(re.compile("[45]:"))
    with author.expect_response("**/participation/proposals") as proposals:
        get_button(author.locator(".sidebar"), "Random").click()
    assert "proposals" in proposals.value.json()
    get_button(author, "Submit").click()
    expect(author.get_by_role("heading", name="No icons yet")).to_be_visible()

    get_button(editor, "Refresh").click()
    get_button(editor.get_by_role("article", name="Icon for Ahead"), "Approve").click()
    expect_toast(editor, "Approved.")

    phone = open_link(link, is_phone=True)
    get_button(phone, "Icon 1").tap()
    get_button(phone.get_by_role("dialog"), "North").tap()
    expect(phone.get_by_role("heading", name="Not this time. It means Ahead.")).to_be_visible()
    phone.get_by_label("2 of 5").tap()
    get_button(phone, "Done").tap()
    expect(get_button(phone, "Icon 1")).to_contain_text("2 ★")

    page = open_link(link)
    get_button(page, "Icon 1").focus()
    for key_name in ("Enter", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key_name)
    expect(page.get_by_role("heading", name="Right! It means Ahead.")).to_be_focused()
    for key_name in ("Tab", "ArrowRight", "ArrowRight", "ArrowRight", "Escape"):
        page.keyboard.press(key_name)
    expect(get_button(page, "Icon 1")).to_contain_text("4 ★")
    expect(get_button(page, "Icon 1")).to_be_focused()
    get_button(page, "Most ambiguous").click()
    expect(page.get_by_role("listitem")).to_contain_text("1 right, 1 wrong")

    get_button(editor, "Add from the library").click()
    editor.get_by_label("Kind").select_option("All")
    select_image(editor, key)
    editor.get_by_label("The selected icons mean").select_option("Sleep")
    get_button(editor.get_by_role("dialog"), "Add").click()
    expect(editor.get_by_role("article", name="Icon for Sleep")).to_contain_text(key)
    editor.get_by_role("link", name="Draw an icon").click()
    draw_icon(editor, "Calm")
    get_button(editor, "Submit").click()
    expect(editor.get_by_role("heading", name="Gallery (3)")).to_be_visible()
    with ZipFile(io.BytesIO(download_file(editor, "Download training data"))) as archive:
        assert [row["rating"] for row in read_csv(archive.read("ratings.csv"))] == ["2", "4"]
    get_button(page, "Gallery").click()
    expect(page.locator(".icon-card img[src]")).to_have_count(3)


def test_a_link_opens_from_another_site_until_the_study_is_closed(send, open_view):
    study = Study(send, title="To be closed")
    assert send("GET", "/study", False, headers={"Sec-Fetch-Site": "cross-site"}).is_success
    editor = open_view(f"#/study?id={study.id}")
    get_button(editor, "Close now").click()
    expect(get_button(editor, "Reopen")).to_be_focused()
    page = open_view(study.info["link"][1:], is_signed_in=False, expected_errors="410|404")
    expect(page.get_by_role("heading", name="This study has ended")).to_be_visible()
    get_button(editor, "Delete study").click()
    expect_toast(editor, "Deleted To be closed.")
    page.reload()
    expect(page.get_by_role("heading", name="This link is not valid")).to_be_visible()
