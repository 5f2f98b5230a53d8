"""Documents for the canvas, and actions in its editors."""

import base64
import secrets
from urllib.parse import parse_qs

from playwright.sync_api import expect

from keepsight.domain.icon_document import IconDocument
from tests.support.images import encode_image


def build_shape(type_, x, y, width, height, color="grey", rotation=0):
    geometry = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}
    return {"type": type_, **geometry, "color": color}


def build_icon(*shapes):
    return IconDocument(shapes=[build_shape(*shape) for shape in shapes])


def build_icon_canvas(*shapes):
    concepts = {"triplet": ["Lead", "Govern", "Dominate"], "concept_index": 0}
    return {"mode": "icon", "title": "Icon", "icon": {"shapes": shapes}, **concepts}


def build_text(text, x, y, font_size, width=900):
    geometry = {"x": x, "y": y, "width": width, "font_size": font_size}
    return {"type": "text", "text": text, **geometry, "color": "#111111"}


def build_design(*elements, title="Design"):
    numbered = [{"id": index + 1, **element} for index, element in enumerate(elements)]
    version = {"width": 1200, "height": 800, "elements": numbered}
    return {"mode": "design", "title": title, "versions": [version]}


def build_png_url(image):
    return "data:image/png;base64," + base64.b64encode(encode_image(image)).decode()


def store_canvas(server, document, image_urls=()):
    """`image_urls` maps image ids to data URLs. Returns the canvas's id."""
    canvas_id = secrets.token_hex(8)
    for image_id, url in dict(image_urls).items():
        query = {"id": canvas_id, "image": image_id}
        server.http.put("/v1/canvas/image", params=query, json={"url": url}).raise_for_status()
    body = {"document": document}
    server.http.put("/v1/canvas", params={"id": canvas_id}, json=body).raise_for_status()
    return canvas_id


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def set_fields(page, **values):
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(str(value))
        page.keyboard.press("Enter")


def wait_until_idle(page):
    expect(page.locator("[aria-busy=true]:visible, .loading")).to_have_count(0)


def save_document(page, server):
    """Returns the document as the server has stored it."""
    with page.expect_response(lambda response: "/v1/canvas?" in response.url) as saved:
        click_button(page, "Save")
    expect(page.locator(".canvas-status")).to_have_text("Saved")
    query = parse_qs(saved.value.url.partition("?")[2])
    return server.http.get("/v1/canvas", params=query).json()["document"]


def export_document(page, server, extension):
    """Returns the path of the library's new source."""
    click_button(page, f"Export {extension.upper()}")
    link = page.locator(".export-result a")
    expect(link).to_contain_text(f".{extension}")
    return server.source_directory / link.text_content()
