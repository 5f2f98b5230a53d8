import re
import shutil
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image, ImageDraw

from keepsight import Keepsight, Settings
from keepsight.errors import BadRequestError
from keepsight.inference import model_repository
from keepsight.inference.contract import APPEAL, ATTENTION_CHANNELS, IMPORTANCE, IMPORTANCE_MODELS
from keepsight.inference.onnx_runtime import OnnxRuntime
from keepsight.retraining import training
from keepsight.retraining.fitting import Validation
from keepsight.studies.click_maps import compute_click_map, compute_correlation
from keepsight_cli.commands.importance import train_importance
from tests.support.triton import Triton

SIZE = (400, 300)
IMAGE_COUNT = 10


def create_scene(seed):
    """Returns three discs at shuffled positions, and clicks on the red one."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", SIZE, (235, 235, 230))
    centers = np.stack([rng.permutation([0.2, 0.5, 0.8]), rng.uniform(0.2, 0.8, 3)], axis=1)
    for center, color in zip(centers, ("#d02020", "#2040d0", "#20a040"), strict=True):
        ImageDraw.Draw(image).circle((center * SIZE).tolist(), 30, color)
    return image, rng.normal(centers[0], 0.03, (40, 2)).clip(0, 1)


def write_clicks(directory, get_points, image_count=IMAGE_COUNT):
    rows = ["image,participant,x,y"]
    for seed in range(image_count):
        image, points = create_scene(seed)
        image.save(directory / f"{seed}.png")
        rows += [f"./{seed}.png,1,{x:.4f},{y:.4f}" for x, y in get_points(points)]
    (directory / "clicks.csv").write_text("\n".join(rows))
    return directory / "clicks.csv"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The repository and the output of one run, which is shared because it takes seconds."""
    directory = tmp_path_factory.mktemp("retraining")
    (directory / "images").mkdir()
    write_clicks(directory / "images", lambda points: points).rename(directory / "clicks.csv")
    arguments = ["importance", "train", "clicks.csv", "--images", "images", "--out", "models"]
    output = subprocess.check_output(
        [sys.executable, "-m", "keepsight_cli", *arguments], cwd=directory, text=True
    )
    return directory / "models", output


@pytest.fixture
def fast_tier_only(monkeypatch):
    monkeypatch.setattr(training, "IMPORTANCE_MODELS", {"fast": IMPORTANCE})


@pytest.mark.parametrize("tier", IMPORTANCE_MODELS)
def test_each_tier_predicts_the_clicks_on_new_images(trained, tier, tmp_path):
    repository, output = trained
    built_in, adapted = map(float, re.search(rf"{tier} +(\S+) +(\S+) +written", output).groups())
    assert adapted > built_in + 0.1
    engines = [Keepsight(runtime=OnnxRuntime(models, tier)) for models in (None, repository)]
    gains = []
    for image, points in map(create_scene, range(100, 105)):
        image.save(tmp_path / "new.png")
        before, after = (engine.analyse(tmp_path / "new.png") for engine in engines)
        click_map = compute_click_map(points, SIZE)
        scores = [compute_correlation(each.importance, click_map) for each in (before, after)]
        gains.append(scores[1] - scores[0])
    assert np.mean(gains) > 0.1
    assert after.kinds == pytest.approx(before.kinds, abs=1e-3)
    element_channels = slice(len(ATTENTION_CHANNELS), None)
    np.testing.assert_allclose(after.maps[element_channels], before.maps[element_channels], atol=1)
    learned_from = OnnxRuntime(repository).get_info(IMPORTANCE_MODELS[tier]).learned_from
    assert learned_from.endswith("adapted to 400 clicks on 10 images")


def test_triton_serves_it_by_default_together_with_an_icon_model(trained, run, tmp_path):
    repository = shutil.copytree(trained[0], tmp_path / "models")
    rows = ["path,rating"]
    for seed in range(20):
        create_scene(seed)[0].save(tmp_path / f"{seed}.png")
        rows.append(f"{seed}.png,{seed % 5}")
    (tmp_path / "ratings.csv").write_text("\n".join(rows))
    run("icons", "train", "ratings.csv", "--out", "models")
    expected = Keepsight(runtime=OnnxRuntime(trained[0], "accurate")).analyse(tmp_path / "0.png")
    with Triton(repository, tmp_path / "log") as triton:
        remote = Keepsight(Settings(inference={"triton_url": triton.url}))
        actual = remote.analyse(tmp_path / "0.png")
        assert "20 icons rated" in remote.score_icon(tmp_path / "0.png").learned_from
        images = np.stack([create_scene(seed)[0].resize((288, 288)) for seed in range(2)])
        batched = remote.runtime.run(IMPORTANCE, {"picture": images})["maps"]
    np.testing.assert_allclose(actual.importance, expected.importance, atol=0.02)
    single = OnnxRuntime(repository).run(IMPORTANCE, {"picture": images[1:]})["maps"]
    np.testing.assert_allclose(batched[1:], single, atol=0.005)


def test_training_keeps_the_icon_model_in_the_repository(tmp_path, fast_tier_only):
    repository = tmp_path / "models"
    icon_model = Mock(SerializeToString=lambda: b"weights", graph=Mock(input=[], output=[]))
    model_repository.write_trained_model(repository, APPEAL, icon_model, "the user's ratings")
    clicks_file = write_clicks(tmp_path, lambda points: points)
    images, _ = training.select_training_images(clicks_file, None, Settings())
    training.train_importance_models(images, repository, Settings())
    assert OnnxRuntime(repository).get_info(APPEAL).learned_from == "the user's ratings"
    assert "adapted to" in OnnxRuntime(repository).get_info(IMPORTANCE).learned_from


def test_a_copied_model_does_not_override_a_later_built_in_one(trained, tmp_path, monkeypatch):
    (tmp_path / APPEAL).mkdir()
    (tmp_path / IMPORTANCE).mkdir()
    monkeypatch.setattr(model_repository, "BUILT_IN_REPOSITORY", tmp_path)
    assert model_repository.get_model_directory(APPEAL, trained[0]) == tmp_path / APPEAL
    assert model_repository.get_model_directory(IMPORTANCE, trained[0]) == trained[0] / IMPORTANCE
    (tmp_path / APPEAL).rmdir()  # as in a Lambda package
    assert model_repository.get_model_directory(APPEAL, trained[0]) == trained[0] / APPEAL


def test_random_clicks_write_nothing(tmp_path, fast_tier_only, capsys):
    rng = np.random.default_rng(0)
    clicks_file = write_clicks(tmp_path, lambda _: rng.random((1000, 2)))
    with pytest.raises(BadRequestError, match=r"clicks\.csv: the adapted model is not better"):
        train_importance(clicks_file, None, tmp_path / "models", Settings())
    assert "not written: it predicts these clicks no better than chance" in capsys.readouterr().out
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("adapted", "standard_error", "expected"),
    [(0.75, 0.01, True), (0.69, 0.001, False), (0.7, 0, False), (0.72, 0.03, False)],
)
def test_only_a_clear_gain_is_an_improvement(adapted, standard_error, expected):
    assert Validation(0.7, adapted, standard_error, lift=2).is_improvement == expected


def test_too_few_images_are_rejected(tmp_path):
    clicks_file = write_clicks(tmp_path, lambda points: points, image_count=4)
    with pytest.raises(BadRequestError, match="too few images with clicks: 4"):
        training.select_training_images(clicks_file, None, Settings())


@pytest.mark.parametrize("path", [model_repository.BUILT_IN_REPOSITORY, __file__])
def test_an_unusable_output_path_is_rejected(path, tmp_path):
    with pytest.raises(BadRequestError, match=r"built-in models|not a directory"):
        training.train_importance_models([], tmp_path / path, Settings())
