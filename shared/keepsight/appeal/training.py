"""Fits the appeal model to a ratings file, and writes a model repository."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from keepsight.analysis.icon_appeal import build_appeal_inputs, extract_icon
from keepsight.analysis.icon_statistics import ASYMMETRIES
from keepsight.appeal.fitting import (
    MAX_Z_SCORE,
    Agreement,
    Branch,
    FloatArray,
    cross_validate,
    fit_branch,
    fit_head,
    standardize_ratings,
)
from keepsight.appeal.ratings import read_ratings
from keepsight.errors import BadRequestError
from keepsight.inference.contract import APPEAL
from keepsight.inference.graph_builder import GraphBuilder
from keepsight.inference.model_repository import (
    BUILT_IN_REPOSITORY,
    get_weights_path,
    validate_output_repository,
    write_trained_model,
)
from keepsight.inference.onnx_runtime import OnnxRuntime
from keepsight.inference.runtime import Runtime
from keepsight.rendering.engine import Keepsight

MIN_ICON_COUNT = 20
MIN_GROUP_COUNT = 3
_HEAD_PREFIX = "head_"


@dataclass(frozen=True)
class TrainingReport:
    icon_count: int
    model: Agreement
    symmetry_only: Agreement


def train_appeal_model(
    ratings_file: Path, repository: Path, image_directory: Path | None = None
) -> TrainingReport:
    validate_output_repository(repository)
    rated = read_ratings(ratings_file, image_directory)
    ratings = np.array([each.rating for each in rated])
    groups = [each.group for each in rated]
    if len(rated) < MIN_ICON_COUNT or len(set(groups)) < MIN_GROUP_COUNT:
        raise BadRequestError(
            f"{ratings_file}: too few ratings: {len(rated)} icons in {len(set(groups))} groups, "
            f"where at least {MIN_ICON_COUNT} in {MIN_GROUP_COUNT} are needed"
        )
    if not np.ptp(ratings):
        raise BadRequestError(
            f"{ratings_file}: every rating is the same, so no model can be fitted"
        )
    inputs = extract_head_inputs([each.path for each in rated], OnnxRuntime())
    logits = standardize_ratings(ratings)
    source = BUILT_IN_REPOSITORY / APPEAL
    model = replace_head(onnx.load(get_weights_path(source)), fit_head(inputs, logits))
    learned_from = (
        f"{len(rated)} icons rated in {ratings_file.name}, on top of generated preferences"
    )
    write_trained_model(repository, APPEAL, model, learned_from)
    logit_scale = logits.std() / ratings.std()

    def predict_fused(is_training: NDArray[np.bool_], targets: FloatArray) -> FloatArray:
        training_inputs = {name: values[is_training] for name, values in inputs.items()}
        branches = fit_head(training_inputs, targets * logit_scale)
        terms = [branch.predict(inputs[name][~is_training]) for name, branch in branches.items()]
        return np.asarray(np.sum(terms, axis=0) / logit_scale)

    def predict_from_symmetry(is_training: NDArray[np.bool_], targets: FloatArray) -> FloatArray:
        asymmetries = inputs["statistics"][:, ASYMMETRIES]
        return fit_branch(asymmetries[is_training], targets)[0].predict(asymmetries[~is_training])

    return TrainingReport(
        len(rated),
        *(cross_validate(each, ratings, groups) for each in (predict_fused, predict_from_symmetry)),
    )


def extract_head_inputs(paths: list[Path], runtime: Runtime) -> dict[str, FloatArray]:
    """Returns the tensors that the head reads, with a row for each of `paths`."""
    keepsight = Keepsight(runtime=runtime)
    rows: dict[str, list[FloatArray]] = {"preference": [], "features": [], "statistics": []}
    for path in paths:
        inputs = build_appeal_inputs(extract_icon(keepsight.open(path).decode()))
        tensors = inputs | runtime.run(APPEAL, inputs)
        for name, values in rows.items():
            values.append(tensors[name][0])
    return {name: np.array(values, float) for name, values in rows.items()}


def replace_head(model: onnx.ModelProto, branches: dict[str, Branch]) -> onnx.ModelProto:
    """Replaces the part of the graph that computes `score` from the tensors in `branches`."""
    builder = GraphBuilder(model.graph, _HEAD_PREFIX)
    builder.remove_prefixed_entries()
    limits = [builder.add_constant(each) for each in (-MAX_Z_SCORE, MAX_Z_SCORE)]
    terms = []
    for name, branch in branches.items():
        centered = builder.add_node("Sub", name, builder.add_constant(branch.mean))
        scaled = builder.add_node("Mul", centered, builder.add_constant(branch.scale))
        clipped = builder.add_node("Clip", scaled, *limits)
        weights = builder.add_constant(branch.weights[:, None])
        terms.append(builder.add_node("MatMul", clipped, weights))
    builder.add_node("Sigmoid", builder.add_node("Sum", *terms), output="score")
    if model.graph.output[-1].name != "score":
        score = onnx.helper.make_tensor_value_info("score", onnx.TensorProto.FLOAT, ["batch", 1])
        model.graph.output.append(score)
    return model
