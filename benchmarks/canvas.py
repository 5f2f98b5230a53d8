"""`python -m benchmarks.canvas` times the canvas and its assistants, for docs/canvas.md."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Any, get_args

import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.tables import print_table, run_parts
from benchmarks.timing import get_process_tree_seconds
from keepsight.appeal.assistants import Assistant
from keepsight.domain.icon_document import SHAPE_TYPES
from tests.support.canvas import (
    build_design,
    build_icon,
    build_icon_canvas,
    build_png_url,
    build_shape,
    build_text,
    store_canvas,
)
from tests.support.server import run_server
from tests.support.studio import DESKTOP
from tests.support.tools import require_program

CHANGE_COUNT = 30
MAX_PAUSE_MS = 600  # so that some changes arrive while the previews are being rendered
IMAGE_ID = "0" * 16
# After each pause, measures the milliseconds from a key press to the frame that shows its scores.
TIME_CHANGES_SCRIPT = """async (pauses) => {
    const stage = document.querySelector(".stage");
    const latencies = [];
    for (const [index, pauseMs] of pauses.entries()) {
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
        const { promise, resolve } = Promise.withResolvers();
        const observer = new MutationObserver(() => stage.ariaBusy === "false" && resolve());
        observer.observe(stage, { attributeFilter: ["aria-busy"] });
        const key = index < pauses.length / 2 ? "ArrowDown" : "ArrowUp";
        const startTime = performance.now();
        stage.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        await promise;
        observer.disconnect();
        await stage.querySelector(".heat").decode();
        await new Promise(requestAnimationFrame);
        latencies.push(performance.now() - startTime);
    }
    return latencies;
}"""
ICONS = [
    build_icon(("heart", 256, 256, 200, 180)),
    build_icon(("circle", 256, 256, 420, 420, "blue"), ("star", 256, 246, 260, 250, "yellow")),
    build_icon(
        ("square", 256, 330, 220, 180),
        ("triangle", 256, 170, 300, 150),
        ("square", 256, 370, 50, 100, "white"),
    ),
    build_icon(
        ("star", 120, 140, 160, 150, "red", 20),
        ("arrow", 330, 300, 200, 160, "grey", 300),
        ("crescent", 140, 380, 90, 150, "green"),
    ),
]


@contextmanager
def serve_studio() -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as directory, run_server(Path(directory)) as server:
        yield server


def build_crowded_design(element_count: int) -> Any:
    """A title over an image of the largest size, and as many shapes as lines of text."""
    random = Random(0)
    image = {"type": "image", "image": IMAGE_ID, "x": 800, "y": 400, "width": 800, "height": 800}
    elements = [image, build_text("Harvest fair", 500, 150, 120)]
    for index in range(element_count - len(elements)):
        x = random.uniform(100, 1100)
        y = random.uniform(250, 750)
        shape = build_shape(random.choice(SHAPE_TYPES), x, y, 90, 90, "#1c62d6")
        elements.append(build_text("Saturday from noon", x, y, 28, 300) if index % 2 else shape)
    return build_design(*elements)


def measure_change(page: Any, server_pid: int) -> dict[str, float]:
    """CPU times are of changes that follow each other at once, and so cause no previews."""

    def get_cpu_seconds() -> tuple[float, float]:
        children = psutil.Process().children(recursive=True)
        browser_pid = next(each.pid for each in children if "chrom" in each.name())
        return get_process_tree_seconds(browser_pid), get_process_tree_seconds(server_pid)

    start_seconds = get_cpu_seconds()
    page.evaluate(TIME_CHANGES_SCRIPT, [0] * CHANGE_COUNT)
    browser_ms, server_ms = (
        (end - start) * 1000 / CHANGE_COUNT
        for start, end in zip(start_seconds, get_cpu_seconds(), strict=True)
    )
    pauses = [index * MAX_PAUSE_MS / CHANGE_COUNT for index in range(CHANGE_COUNT)]
    latencies = page.evaluate(TIME_CHANGES_SCRIPT, pauses)
    return {
        "Browser CPU ms": browser_ms,
        "Server CPU ms": server_ms,
        "Median ms": median(latencies),
        "95th percentile ms": quantiles(latencies, n=20, method="inclusive")[-1],
    }


def measure_design() -> None:
    """The last two columns are wall-clock times, which need an idle machine."""
    images = {IMAGE_ID: build_png_url(Image.radial_gradient("L").resize((2048, 2048)))}
    rows = {}
    with serve_studio() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require_program("chromium"))
        for element_count in (6, 100):
            canvas_id = store_canvas(server, build_crowded_design(element_count), images)
            page = browser.new_page(viewport=DESKTOP)
            page.goto(f"{server.url}/#/canvas?id={canvas_id}")
            page.get_by_role("button", name="Harvest fair").first.focus()
            page.wait_for_selector(".canvas-previews[aria-busy=false]")
            rows[f"{element_count}"] = measure_change(page, server.pid)
            page.close()
    print_table("Elements", rows)


def measure_assistants() -> None:
    rows = {}
    with serve_studio() as server:
        store_canvas(server, build_icon_canvas(*ICONS[1].model_dump()["shapes"]))
        store_canvas(server, build_icon_canvas(*ICONS[2].model_dump()["shapes"]))

        def post_json(path: str, body: object) -> Any:
            return server.http.post(f"/v1/canvas/{path}", json=body).raise_for_status().json()

        icons = [icon.model_dump() for icon in ICONS]
        scores = [post_json("appeal", icon)["score"] for icon in icons]
        for assistant in get_args(Assistant):
            start_seconds = get_process_tree_seconds(server.pid)
            requests = [{"icon": icon, "assistant": assistant} for icon in icons]
            results = [post_json("proposals", request)["proposals"] for request in requests]
            cpu_seconds = get_process_tree_seconds(server.pid) - start_seconds
            gains = [
                proposal["score"] - score
                for proposals, score in zip(results, scores, strict=True)
                for proposal in proposals
            ]
            rows[assistant] = {
                "Proposals for each icon": ", ".join(f"{len(each)}" for each in results),
                "Median gain in appeal": median(gains),
                "Server CPU ms": cpu_seconds * 1000 / len(icons),
            }
    print_table("Assistant", rows)


if __name__ == "__main__":
    run_parts(__doc__, measure_design, measure_assistants)
