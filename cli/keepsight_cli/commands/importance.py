"""`keepsight importance`."""

from pathlib import Path

from keepsight.errors import BadRequestError
from keepsight.retraining.fitting import FOLD_COUNT
from keepsight.retraining.training import (
    TierReport,
    select_training_images,
    train_importance_models,
)
from keepsight.settings import Settings
from keepsight_cli.console import escape_control_characters, show_progress


def train_importance(
    clicks_file: Path, image_directory: Path | None, repository: Path, settings: Settings
) -> None:
    images, image_count = select_training_images(clicks_file, image_directory, settings)
    if len(images) < image_count:
        print(f"Using the {len(images)} of {image_count} images that have the most clicks.")
    with show_progress("analysing", len(images)) as report_progress:
        reports = train_importance_models(images, repository, settings, report_progress)
    click_count = sum(len(image.points) for image in images)
    print(f"Correlation with {click_count} clicks on {len(images)} images, in {FOLD_COUNT} folds:")
    print("  tier      built-in  adapted")
    for tier, report in reports.items():
        built_in = report.validation.built_in_correlation
        adapted = report.validation.adapted_correlation
        print(f"  {tier:8}  {built_in:8.3f}  {adapted:7.3f}  {_describe_outcome(report)}")
    adapted_tiers = [tier for tier, report in reports.items() if report.adapted_channels]
    if not adapted_tiers:
        raise BadRequestError(
            f"{clicks_file}: the adapted model is not better than the built-in one, so nothing "
            "was written; collect more clicks or more images"
        )
    directory = escape_control_characters(str(repository))
    print(f"Use it with `--models {directory}`, or as Triton's `--model-repository`.")
    if len(adapted_tiers) < len(reports):
        print(f"Only `--tier {adapted_tiers[0]}` uses these clicks.")


def _describe_outcome(report: TierReport) -> str:
    if report.adapted_channels:
        return f"written, for the kinds {', '.join(report.adapted_channels)}"
    if not report.validation.is_predictive:
        return "not written: it predicts these clicks no better than chance"
    return "not written: not clearly better"
