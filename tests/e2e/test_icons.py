import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from keepsight import Keepsight, Settings
from keepsight.appeal.ratings import read_ratings
from keepsight.appeal.training import train_appeal_model
from keepsight.errors import BadRequestError
from tests.support.images import create_svg, encode_image
from tests.support.triton import Triton


def create_icon(seed):
    """Odd seeds are red, and even ones blue."""
    rng, image = np.random.default_rng(seed), Image.new("RGBA", (256, 256))
    for _ in range(3):
        color = (200, 30, 30) if seed % 2 else (30, 30, 200)
        ImageDraw.Draw(image).regular_polygon(
            (*rng.uniform(80, 176, 2), 70), int(rng.integers(3, 8)), fill=color
        )
    return image


@pytest.fixture
def rated(tmp_path):
    """A team that likes red."""
    (tmp_path / "icons").mkdir()
    for seed in range(24):
        create_icon(seed).save(tmp_path / "icons" / f"{seed}.png")
    rows = [f"icons/{seed}.png,{1.5 + 3 * (seed % 2)}" for seed in range(24)]
    (tmp_path / "ratings.csv").write_text("\n".join(["path,rating", *rows]))
    return tmp_path / "ratings.csv"


@pytest.mark.parametrize("seed", range(4))
def test_size_margin_and_a_white_background_barely_change_a_score(keepsight, seed):
    plain = create_icon(seed)
    on_white = Image.alpha_composite(Image.new("RGBA", plain.size, "white"), plain).convert("RGB")
    variants = [
        plain,
        on_white,
        plain.resize((1500, 1500)),
        plain.resize((128, 128)),
        ImageOps.expand(plain, (10, 200, 900, 40)),
    ]
    assert np.ptp([keepsight.score_icon(encode_image(each)).score for each in variants]) < 0.05


def test_white_artwork_scores_as_black_does(keepsight):
    white, black = (
        create_svg(f'<path d="M9 9H90L30 80z" fill="{fill}"/>') for fill in ("white", "black")
    )
    assert keepsight.score_icon(white).score == pytest.approx(
        keepsight.score_icon(black).score, abs=0.02
    )


def test_a_trained_model_is_served_by_both_runtimes(run, rated, tmp_path):
    assert "symmetry only" in run("icons", "train", rated, "--out", "models").stdout
    (tmp_path / "new").mkdir()
    for seed in range(100, 106):
        create_icon(seed).save(tmp_path / "new" / f"{seed}.png")
    ranked = json.loads(run("icons", "rank", "new", "--models", "models", "--json").stdout)
    assert [(int(each["path"][-5]) % 2, each["score"] > 0.5) for each in ranked] == [
        (1, True)
    ] * 3 + [(0, False)] * 3
    assert ranked[0]["learned_from"].startswith("24 icons rated in ratings.csv")
    with Triton(tmp_path / "models", tmp_path / "log") as triton:
        remote = Keepsight(Settings(inference={"triton_url": triton.url})).score_icon(
            tmp_path / ranked[0]["path"]
        )
        # Triton's default tier needs its own model in the repository.
        engine = Keepsight(Settings(inference={"triton_url": triton.url}))
        assert engine.analyse(tmp_path / ranked[0]["path"]).tier == "accurate"
    assert dict(remote) == {
        "score": pytest.approx(ranked[0]["score"], abs=0.002),
        "learned_from": ranked[0]["learned_from"],
    }


def test_ranking_draws_a_sheet_and_names_bad_files(run, rated, tmp_path):
    (tmp_path / "icons/broken.png").write_bytes(b"no")
    (tmp_path / "icons/notes.txt").write_bytes(b"no")
    result = run("icons", "rank", "icons", fails=True)
    assert result.stderr.count("error") == 1 and "broken.png" in result.stderr
    assert "learned from generated preferences" in result.stdout
    assert Image.open(tmp_path / "icon-ranking.png").height > 500


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n,\r\n",
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".5", ",5").replace("/", "\\"),
        lambda text: "Our ratings\n\n" + text.replace(",", "\t").replace("path", " Path "),
        lambda text: "\n".join(
            '"{1}", "{0}",'.format(*line.split(",")) for line in text.splitlines()
        ),
    ],
)
def test_ratings_read_the_same_as_a_spreadsheet_saves_them(rated, save):
    (saved := rated.with_name("saved.csv")).write_bytes(save(rated.read_text()).encode())
    assert read_ratings(saved) == read_ratings(rated)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "\n".join(text.splitlines()[:8]), r"too few ratings: 7 icons"),
        (
            lambda text: text.replace("/3.png", "/gone.png"),
            r"line 5: there is no image 'icons/gone.png'",
        ),
        (lambda text: text.replace("4.5", "good", 1), r"line 3: the rating 'good'"),
        (lambda text: text.replace("4.5", "4,5"), r"line 3: has more cells"),
        (lambda text: text.replace("4.5", "1.5"), r"every rating is the same"),
        (lambda text: text.replace("rating", "stars"), r"needs the columns"),
    ],
)
def test_unusable_ratings_are_explained(rated, tmp_path, change, cause):
    rated.write_text(change(rated.read_text()))
    with pytest.raises(BadRequestError, match=cause):
        train_appeal_model(rated, tmp_path / "models")
    assert not (tmp_path / "models").exists()


def test_the_model_agrees_with_people_on_the_rated_patterns(data, tmp_path):
    report = train_appeal_model(data / "appeal/ratings.csv", tmp_path)
    assert report.model.accuracy >= 0.95 and report.model.spearman >= 0.87
    assert report.symmetry_only.spearman < report.model.spearman


def test_an_accent_finds_its_file_however_it_is_spelled(tmp_path):
    create_icon(0).save(tmp_path / "cafe\u0301.png")
    (tmp_path / "ratings.csv").write_text("path,rating\ncaf\u00e9.png,4", encoding="utf-8")
    assert [each.rating for each in read_ratings(tmp_path / "ratings.csv")] == [4]
