"""The built-in model's preferences, on icons that it did not learn from."""

import numpy as np
import onnx
import pytest
from PIL import Image, ImageDraw

from keepsight import Keepsight
from keepsight.appeal.training import train_appeal_model
from keepsight.inference.contract import APPEAL
from keepsight.inference.model_repository import copy_built_in_models, write_model
from keepsight.inference.onnx_runtime import OnnxRuntime
from tests.support.images import create_svg, encode_image

SIDE = 200
STROKE = 'fill="none" stroke="#222" stroke-width="6" stroke-linejoin="round"'
ICONS = {
    "envelope": f'<path d="M12 26H88V76H12ZM12 26L50 56L88 26" {STROKE}/>',
    "clock": f'<circle cx="50" cy="50" r="38" {STROKE}/><path d="M50 26V52L66 62" {STROKE}/>',
    "padlock": f'<path d="M34 46V32a16 16 0 0 1 32 0V46" {STROKE}/>'
    '<rect x="22" y="44" width="56" height="44" rx="7" fill="#e8a317"/>'
    '<circle cx="50" cy="66" r="7" fill="#222"/>',
    "house": '<path d="M50 12L90 48H10Z" fill="#e03131"/><path d="M22 48H78V88H22Z" '
    'fill="#fcc419"/><path d="M42 62H58V88H42Z" fill="#111"/>',
}
EMPTY_CIRCLE = create_svg(f'<circle cx="50" cy="50" r="38" {STROKE}/>')
# An icon model of format version 1 has no `preference` output.
VERSION_1_MODEL = """
<ir_version: 8, opset_import: ["" : 13]>
appeal (uint8[batch, 128, 128, 3] picture, float[batch, 32] statistics) => (float[batch, 1] score) {
    mean = ReduceMean<axes = [1]>(statistics)
    score = Sigmoid(mean)
}
"""


def warp_pixels(pixels, rng):
    rows, columns = np.mgrid[:SIDE, :SIDE]
    offsets = [9 * np.sin(axis / 13 + rng.uniform(0, 6)) for axis in (columns, rows)]
    return pixels[tuple(np.add([rows, columns], offsets).astype(int).clip(0, SIDE - 1))]


def add_arcs(pixels, rng):
    image = Image.fromarray(pixels)
    for _ in range(14):
        box = np.sort(rng.uniform(0, SIDE, (2, 2)), axis=0).ravel().tolist()
        ImageDraw.Draw(image).arc(box, 0, 200, tuple(rng.integers(0, 200, 3).tolist()), 4)
    return np.asarray(image)


def paint_neon_bands(pixels, rng):
    colors = rng.permutation([(255, 0, 255), (0, 255, 0), (255, 0, 0), (0, 255, 255)])
    bands = colors[np.arange(SIDE) // 16 % len(colors)].astype(np.uint8)
    return np.where(pixels.min(axis=2, keepdims=True) < 128, bands, pixels)


def rasterize_icon(keepsight, name):
    image = keepsight.open(create_svg(ICONS[name])).decode().analysis_image
    return np.asarray(image.resize((SIDE, SIDE)))


def score_pixels(keepsight, pixels):
    return keepsight.score_icon(encode_image(Image.fromarray(pixels))).score


@pytest.mark.parametrize("name", ICONS)
@pytest.mark.parametrize("degrade", [warp_pixels, add_arcs, paint_neon_bands])
def test_an_icon_scores_above_its_degraded_version(keepsight, name, degrade):
    pixels = rasterize_icon(keepsight, name)
    degraded = degrade(pixels, np.random.default_rng(0))
    assert score_pixels(keepsight, pixels) > score_pixels(keepsight, degraded) + 0.1


def test_an_empty_circle_scores_below_every_icon(keepsight):
    scores = [keepsight.score_icon(create_svg(body)).score for body in ICONS.values()]
    assert keepsight.score_icon(EMPTY_CIRCLE).score < 0.4 < min(scores)


def test_ratings_of_good_icons_do_not_erase_the_preferences(keepsight, data, tmp_path):
    paths = sorted((data / "dataviz/emoji").iterdir())[:30]
    rows = [f"{path.name},{index % 5}" for index, path in enumerate(paths)]
    (tmp_path / "ratings.csv").write_text("\n".join(["path,rating", *rows]))
    train_appeal_model(tmp_path / "ratings.csv", tmp_path / "models", paths[0].parent)
    trained = Keepsight(runtime=OnnxRuntime(tmp_path / "models"))
    for name in ICONS:
        pixels = rasterize_icon(keepsight, name)
        cluttered = add_arcs(pixels, np.random.default_rng(0))
        assert score_pixels(trained, pixels) > score_pixels(trained, cluttered)


def test_a_version_1_model_is_kept_and_used(tmp_path):
    write_model(tmp_path / APPEAL, onnx.parser.parse_model(VERSION_1_MODEL), "the user's ratings")
    copy_built_in_models(tmp_path)
    appeal = Keepsight(runtime=OnnxRuntime(tmp_path)).score_icon(EMPTY_CIRCLE)
    assert appeal.learned_from == "the user's ratings"
    assert 0 < appeal.score < 1
