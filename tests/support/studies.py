"""Editors and participants of a study, over any client of the API."""

import csv
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tests.support.images import encode_image

TRIPLETS = [["Lead", "Govern", "Dominate"], ["Calm", "Silence", "Sleep"]]


def create_wide_image(seed=0):
    """Noise has no subject, so that a crop follows the importance map alone."""
    pixels = np.random.default_rng(seed).integers(256, size=(10, 30, 3), dtype=np.uint8)
    return encode_image(Image.fromarray(pixels).resize((300, 100), Image.Resampling.BICUBIC))


def build_drawing(shape="star", color="red"):
    box = {"x": 256, "y": 256, "width": 300, "height": 300}
    return {"shapes": [{"type": shape, "color": color, **box}]}


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def get_error(response):
    return response.status_code, response.json()["error"]["code"]


class Study:
    """`send(method, path, is_editor, **options)` returns an httpx response."""

    def __init__(self, send, **fields):
        self.send = send
        request = {"title": "A study", "type": "attention" if "keys" in fields else "icons"}
        if "keys" not in fields:
            request["triplets"] = TRIPLETS
        response = send("POST", "/v1/studies", True, json=request | fields)
        self.info = response.raise_for_status().json()
        self.id = self.info["id"]
        self.link_token = self.info["link"].partition("#")[2]

    def call(self, method, path="", body=None, **query):
        """As an editor. Raises for an error."""
        options = {"params": {"id": self.id, **query}, "json": body}
        return self.send(method, f"/v1/study{path}", True, **options).raise_for_status()

    def add_icon(self, concept_index=0, triplet_index=0, **content):
        concept = {"triplet_index": triplet_index, "concept_index": concept_index}
        body = concept | (content or {"icon": build_drawing()})
        return self.call("POST", "/icons", body).json()["id"]

    def join(self):
        visitor = Participant(self.send, self.link_token, "none")
        token = visitor.call("POST", "participants").raise_for_status().json()["token"]
        return Participant(self.send, self.link_token, token)


@dataclass
class Participant:
    send: object
    link_token: str
    token: str

    def call(self, method, path, item=None, body=None):
        headers = {"Study-Token": self.link_token, "Participant-Token": self.token}
        options = {"params": {"item": item} if item else None, "json": body, "headers": headers}
        return self.send(method, f"/v1/participation/{path}", False, **options)

    def get_progress(self):
        return self.call("GET", "progress").raise_for_status().json()

    def list_item_ids(self):
        return [item["id"] for item in self.get_progress()["items"]]

    def click(self, item, x=0.9, y=0.5, click_count=12, seconds=20, description=None):
        description = description or f"What participant {self.token[:4]} sees in {item}"
        clicks = [{"x": x, "y": y}] * click_count
        body = {"clicks": clicks, "seconds": seconds, "description": description}
        return self.call("POST", "clicks", item, body)

    def guess(self, item, concept_index):
        return self.call("POST", "guess", item, {"concept_index": concept_index})

    def rate(self, item, stars):
        return self.call("POST", "rating", item, {"stars": stars})

    def submit_drawing(self, concept_index=0, triplet_index=0, icon=None):
        concept = {"triplet_index": triplet_index, "concept_index": concept_index}
        return self.call("POST", "drawings", body=concept | {"icon": icon or build_drawing()})
