"""The command line. Each command imports its own code, so that start-up stays short."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from keepsight.errors import KeepsightError
from keepsight_cli.commands import aws, suggest
from keepsight_cli.console import print_error
from keepsight_cli.options import (
    AsJson,
    Config,
    Models,
    Out,
    Prune,
    Tier,
    Triton,
    exit_with_status,
    load_command_settings,
)

app = typer.Typer(
    help="Crops, banners and chart thumbnails that keep what people look at.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
icons = typer.Typer(help="Score icons, and train on your own ratings.", no_args_is_help=True)
app.add_typer(icons, name="icons")
importance = typer.Typer(help="Adapt the importance model to your audience.", no_args_is_help=True)
app.add_typer(importance, name="importance")
# A module in `commands` registers its commands on its own `app`.
for module in (suggest, aws):
    app.add_typer(module.app)

ImageDirectory = Annotated[
    Path | None,
    Option("--images", help="The directory that the file's paths start from; its own by default."),
]
OutputRepository = Annotated[Path, Option(help="The model repository to write or to add to.")]


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"keepsight {version('keepsight')}")
        raise typer.Exit


@app.callback()
def parse_global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command("demo")
def run_demo(out: Out = Path("keepsight-demo")) -> None:
    """Draw a sample poster, chart and icon, render them, and write a gallery."""
    from keepsight.settings import Settings
    from keepsight_cli.commands.demo import draw_samples
    from keepsight_cli.commands.render import render_paths

    draw_samples(out / "samples")
    exit_with_status(render_paths([str(out / "samples")], out, Settings()))


@app.command("render")
def run_render(
    paths: Annotated[list[str], Argument(help="Files, directories and s3:// prefixes.")],
    out: Out,
    size: Annotated[
        list[str] | None,
        Option(metavar="WxH[:METHOD]", help="Replaces the presets. 800x keeps the aspect ratio."),
    ] = None,
    formats: Annotated[
        list[str] | None, Option("--format", help="jpeg, webp, avif, png or auto. Repeatable.")
    ] = None,
    quality: Annotated[int | None, Option(help="1 to 100.")] = None,
    kind: Annotated[str | None, Option(help="photo, design, chart, icon or other.")] = None,
    include: Annotated[list[str] | None, Option(help="Only keys that match this pattern.")] = None,
    exclude: Annotated[list[str] | None, Option(help="No keys that match this pattern.")] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Worker processes; one for each core by default.")
    ] = None,
    prune: Prune = False,
    tier: Tier = None,
    triton: Triton = None,
    models: Models = None,
    config: Config = None,
) -> None:
    """Render every size of each image. Results that are current are skipped."""
    from keepsight_cli.commands.render import render_paths

    settings = load_command_settings(config, triton, models, tier)
    settings = settings.with_overrides(kind=kind, include=include, exclude=exclude)
    settings = (settings.with_sizes(size) if size else settings).with_encoding(formats, quality)
    exit_with_status(render_paths(paths, out, settings, jobs, prune=prune))


@app.command("serve")
def run_serve(
    source: Annotated[str, Argument(help="The images: a directory or s3://BUCKET/PREFIX.")],
    out: Annotated[str, Option(help="The results: a directory or s3://BUCKET/PREFIX.")],
    host: Annotated[
        str, Option(help="The address to bind. Any but loopback needs KEEPSIGHT_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    workers: Annotated[
        int | None, Option(min=1, help="Concurrent renders; one for each core by default.")
    ] = None,
    state: Annotated[
        Path | None, Option(help="A private directory for the signing key and a bucket's records.")
    ] = None,
    public_url: Annotated[
        str | None,
        Option(envvar="KEEPSIGHT_PUBLIC_URL", help="The URL at which clients reach the server."),
    ] = None,
    prune: Prune = False,
    tier: Tier = None,
    triton: Triton = None,
    models: Models = None,
    config: Config = None,
) -> None:
    """Serve the studio, the API and image URLs, and render each image that is added."""
    from keepsight_cli.commands.serve import serve_source

    settings = load_command_settings(config, triton, models, tier)
    if public_url:
        settings = settings.with_overrides(server=dict(settings.server, public_url=public_url))
    status = serve_source(
        source,
        out,
        settings,
        host=host,
        port=port,
        worker_count=workers,
        state_directory=state,
        prune=prune,
    )
    raise typer.Exit(status)


@icons.command()
def rank(
    paths: Annotated[list[Path], Argument(help="Icons, and directories of them.")],
    sheet: Annotated[
        Path | None, Option(help="Where to draw the contact sheet; icon-ranking.png unless --json.")
    ] = None,
    as_json: AsJson = False,
    triton: Triton = None,
    models: Models = None,
    config: Config = None,
) -> None:
    """Order icons by appeal, best first."""
    from keepsight_cli.commands.icons import rank_icons

    sheet = sheet or (None if as_json else Path("icon-ranking.png"))
    exit_with_status(
        rank_icons(paths, load_command_settings(config, triton, models), sheet, as_json=as_json)
    )


@icons.command()
def train(
    ratings: Annotated[Path, Argument(help="A CSV file with the columns path and rating.")],
    out: OutputRepository,
    images: ImageDirectory = None,
) -> None:
    """Learn from your own ratings."""
    from keepsight_cli.commands.icons import train_icon_model

    train_icon_model(ratings, images, out)


@importance.command("train")
def run_importance_training(
    clicks: Annotated[Path, Argument(help="A CSV file with the columns image, x and y.")],
    out: OutputRepository,
    images: ImageDirectory = None,
    config: Config = None,
) -> None:
    """Learn from people's clicks. Only a model that is better than the built-in one is written."""
    from keepsight_cli.commands.importance import train_importance

    train_importance(clicks, images, out, load_command_settings(config))


def main() -> None:
    # Each worker process uses one core, and BLAS threads would compete with the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may not cover a file name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (KeepsightError, OSError) as error:
        print_error(str(error))
        sys.exit(1)
