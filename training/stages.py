"""The training recipe: its sizes, and one function for each stage."""

import math
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from keepsight.inference.contract import CLASSIFIER, IMPORTANCE
from keepsight.inference.model_repository import get_weights_path
from training import export, finetuning
from training.appeal import export_appeal_model
from training.datasets import ImageRecord, list_training_images
from training.features import COARSE_SIDE, write_features
from training.fitting import Schedule
from training.graphic_heads import ATTENTION_GROUPS, FeatureSet, train_graphic_head, train_kind_head
from training.heads import train_head
from training.labelling.faces import write_face_labels
from training.labelling.photo_labels import write_photo_labels
from training.labelling.segments import refine_subject_labels
from training.networks.accurate import DINO_SIDE
from training.sample_source import SampleSource

# `TrainingRun.scale` multiplies each of these counts.
SUBJECT_PHOTO_COUNT = 3000
SEGMENTED_PHOTO_COUNT = 1600
GENERATED_COUNT = 10_000
FAST_STEPS = 2600
CLASSIFIER_STEPS = 600
APPEAL_STEPS = 800
HEAD_STEPS = {"photo": 700, "face": 400, "subject": 700, "design": 500, "chart": 500, "kind": 500}
GRAPHIC_FEATURE_COUNT = 2300


@dataclass(frozen=True)
class TrainingRun:
    initial_models: Path
    anchor_models: Path
    output_models: Path
    work_directory: Path
    font_directory: Path
    device: torch.device
    seed: int
    scale: float

    @cached_property
    def fixation_photos(self) -> list[ImageRecord]:
        return [record for record in list_training_images() if record.has_fixations]

    @cached_property
    def subject_photos(self) -> list[ImageRecord]:
        """The photos that get model-labelled subject masks."""
        records = list_training_images()
        shuffled = random.Random(self.seed).sample(records, len(records))
        photos = [each for each in shuffled if each.kind == "photo" and not each.has_fixations]
        return photos[: self.scale_count(SUBJECT_PHOTO_COUNT)]

    @cached_property
    def segmented_photos(self) -> list[ImageRecord]:
        """Those whose masks SAM 2 refines."""
        return self.subject_photos[: self.scale_count(SEGMENTED_PHOTO_COUNT)]

    def scale_count(self, count: int) -> int:
        return math.ceil(count * self.scale)

    def create_schedule(self, step_count: int, batch_size: int) -> Schedule:
        return Schedule(self.scale_count(step_count), batch_size, self.device, self.seed)

    def create_sample_source(self) -> SampleSource:
        count = self.scale_count(GENERATED_COUNT)
        records = list_training_images()
        return SampleSource(records, self.work_directory, self.font_directory, count, self.seed)


def cache_features(run: TrainingRun) -> None:
    write_features(run.subject_photos, COARSE_SIDE, run.work_directory, run.device)
    write_features(run.fixation_photos, DINO_SIDE, run.work_directory, run.device)


def label_faces(run: TrainingRun) -> None:
    output_path = run.work_directory / "faces.json"
    if not output_path.exists():
        write_face_labels(list_training_images(), output_path, run.device, run.seed)


def _train_head(run: TrainingRun, channel: str, *record_sets: list[ImageRecord]) -> None:
    schedule = run.create_schedule(HEAD_STEPS[channel], batch_size=12)
    train_head(channel, record_sets, schedule, run.work_directory)


def train_attention_head(run: TrainingRun) -> None:
    _train_head(run, "photo", run.fixation_photos)


def label_photos(run: TrainingRun) -> None:
    write_photo_labels(run.subject_photos + run.fixation_photos, run.work_directory)


def refine_subjects(run: TrainingRun) -> None:
    refine_subject_labels(run.segmented_photos, run.work_directory, run.device)


def train_fast(run: TrainingRun) -> None:
    finetuning.train_fast_network(
        run.create_sample_source(),
        run.create_schedule(FAST_STEPS, batch_size=16),
        get_weights_path(run.initial_models / IMPORTANCE),
        get_weights_path(run.anchor_models / IMPORTANCE),
        run.work_directory / "fast.pt",
    )


def train_classifier(run: TrainingRun) -> None:
    finetuning.train_classifier(
        run.create_sample_source(),
        run.create_schedule(CLASSIFIER_STEPS, batch_size=32),
        get_weights_path(run.initial_models / CLASSIFIER),
        run.work_directory / "classifier.pt",
    )


def train_heads(run: TrainingRun) -> None:
    groups = [photo for photo in run.fixation_photos if photo.source == "eyecrowd"]
    _train_head(run, "face", groups, run.subject_photos)
    _train_head(run, "subject", run.segmented_photos)


def train_graphic_heads(run: TrainingRun) -> None:
    count = run.scale_count(GRAPHIC_FEATURE_COUNT)
    samples = FeatureSet(run.create_sample_source(), count, run.device, run.seed)
    for channel in ATTENTION_GROUPS:
        schedule = run.create_schedule(HEAD_STEPS[channel], batch_size=12)
        train_graphic_head(channel, samples, schedule, run.work_directory)
    schedule = run.create_schedule(HEAD_STEPS["kind"], batch_size=32)
    train_kind_head(samples, schedule, run.work_directory)


def export_models(run: TrainingRun) -> None:
    export.export_classifier(run.work_directory, run.output_models)
    export.export_fast_model(run.work_directory, run.output_models)
    export.export_accurate_model(run.work_directory, run.output_models)


def train_appeal(run: TrainingRun) -> None:
    schedule = run.create_schedule(APPEAL_STEPS, batch_size=16)
    export_appeal_model(run.output_models, run.work_directory, schedule, run.scale)


STAGES = {
    "features": cache_features,
    "faces": label_faces,
    "attention": train_attention_head,
    "labels": label_photos,
    "segments": refine_subjects,
    "fast": train_fast,
    "classifier": train_classifier,
    "heads": train_heads,
    "graphics": train_graphic_heads,
    "export": export_models,
    "appeal": train_appeal,
}
