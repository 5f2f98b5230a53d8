"""Actions in the studio's pages."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

API_KEY = "studio-key"
DESKTOP = {"width": 1360, "height": 860}
PHONE = {"width": 360, "height": 740}


def get_button(scope, name):
    """Returns the first button whose accessible name starts with `name`."""
    return scope.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first


def build_file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def get_surface_point(page, x, y, surface_index=0):
    """Converts fractions of an image to page coordinates."""
    bounds = page.locator(".surface, .artboard").nth(surface_index).bounding_box()
    return bounds["x"] + x * bounds["width"], bounds["y"] + y * bounds["height"]


def drag_mouse(page, start, end):
    page.mouse.move(*get_surface_point(page, *start))
    page.mouse.down()
    page.mouse.move(*get_surface_point(page, *end), steps=3)
    page.mouse.up()


def drag_finger(page, start, end):
    """Sends raw touch input, so that the browser decides between scrolling and dragging."""
    session = page.context.new_cdp_session(page)
    start_x, start_y = get_surface_point(page, *start)
    end_x, end_y = get_surface_point(page, *end)
    for step in range(9):
        point = {
            "x": start_x + (end_x - start_x) * step / 8,
            "y": start_y + (end_y - start_y) * step / 8,
        }
        event_type = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def dispatch_file_event(page, event_type, name, data):
    """`event_type` is "drop" or "paste"."""
    page.evaluate(
        """([type, name, bytes]) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], name));
            const options = { bubbles: true, dataTransfer: files, clipboardData: files };
            const Event = type === "drop" ? DragEvent : ClipboardEvent;
            document.body.dispatchEvent(new Event(type, options));
        }""",
        [event_type, name, list(data)],
    )


def clear_toast(page):
    page.locator("#toast").evaluate("toast => toast.textContent = ''")


def expect_toast(page, text):
    expect(page.locator("#toast")).to_contain_text(text)
    clear_toast(page)


def save_choice(page):
    get_button(page, "Save").click()
    expect_toast(page, "Saved.")


def copy_with_button(card, name):
    get_button(card, name).click()
    expect_toast(card.page, "Copied.")
    return card.page.evaluate("navigator.clipboard.readText()")


@contextmanager
def hold_requests(page, url_pattern):
    """Delays matching requests until the block ends."""
    routes = []
    is_holding = True
    page.route(url_pattern, lambda route: routes.append(route) if is_holding else route.continue_())
    yield
    is_holding = False
    for route in routes:
        route.continue_()
