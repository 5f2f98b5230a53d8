"""Triton's directory layout, which the in-process runtime reads too."""

import hashlib
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from keepsight.errors import BadRequestError
from keepsight.inference.runtime import UNKNOWN_TRAINING_DATA, ModelInfo

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# A wheel has the models inside the package; a checkout has them at its root.
BUILT_IN_REPOSITORY = (
    _PACKAGE_DIRECTORY / "model_repository"
    if (_PACKAGE_DIRECTORY / "model_repository").is_dir()
    else _PACKAGE_DIRECTORY.parent.parent / "model_repository"
)
MAX_BATCH = 16
# A trained repository holds copies of built-in models, which must not override their successors.
# This line in its configuration identifies a copy.
_COPY_MARKER = "# A copy of the built-in model {digest}\n"
# The SHA-256 digests of the copies that version 0.1 wrote, which have no marker.
SUPERSEDED_DIGESTS = frozenset(
    {
        "3bec4d876683b31efa2b5cc063d8fedda77938101463ecb59d87e3dad7bf87b2",
        "5beaaccd1b3350942a1bf5185b744d4f63f0370a8299767873e7ee1ebb756d98",
    }
)
_TRITON_TYPES = {1: "TYPE_FP32", 2: "TYPE_UINT8", 7: "TYPE_INT64"}


def get_weights_path(directory: Path) -> Path:
    return directory / "1" / "model.onnx"


def _compute_weights_digest(directory: Path) -> str:
    with get_weights_path(directory).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _overrides_built_in(directory: Path) -> bool:
    if not directory.is_dir():
        return False
    if not (BUILT_IN_REPOSITORY / directory.name).is_dir():  # a Lambda package leaves some out
        return True
    digest = _compute_weights_digest(directory)
    config_path = directory / "config.pbtxt"
    config = config_path.read_text(encoding="utf-8") if config_path.exists() else ""
    return digest not in SUPERSEDED_DIGESTS and _COPY_MARKER.format(digest=digest) not in config


def get_model_directory(model: str, repository: Path | None) -> Path:
    """Prefer `repository`'s model to the built-in one."""
    if repository and _overrides_built_in(repository / model):
        return repository / model
    return BUILT_IN_REPOSITORY / model


def copy_built_in_models(repository: Path) -> None:
    """Complete `repository`, since Triton loads only one. The user's own models are kept."""
    for config_path in BUILT_IN_REPOSITORY.glob("*/config.pbtxt"):
        source = config_path.parent
        target = repository / source.name
        if target.resolve() != source.resolve() and not _overrides_built_in(target):
            marker = _COPY_MARKER.format(digest=_compute_weights_digest(source))
            config = config_path.read_text(encoding="utf-8") + marker
            _write_model_files(target, get_weights_path(source).read_bytes(), config)
            for card_path in source.glob("*.md"):  # it credits the training data
                shutil.copy(card_path, target)


def validate_output_repository(repository: Path) -> None:
    """Fail before training if `repository` cannot take the result."""
    if repository.resolve() == BUILT_IN_REPOSITORY.resolve():
        raise BadRequestError(f"{repository}: holds the built-in models; choose another directory")
    if repository.exists() and not repository.is_dir():
        raise BadRequestError(f"{repository}: is not a directory")


def write_trained_model(repository: Path, name: str, model: Any, learned_from: str) -> None:
    """Store a user's model beside their others, in a repository that Triton can serve."""
    write_model(repository / name, model, learned_from)
    copy_built_in_models(repository)


def read_model_info(directory: Path) -> ModelInfo:
    config = (directory / "config.pbtxt").read_text(encoding="utf-8")
    match = re.search(r'key: "learned_from" value: \{ string_value: (".*") \}', config)
    learned_from = json.loads(match[1]) if match else UNKNOWN_TRAINING_DATA
    return ModelInfo(_compute_weights_digest(directory), learned_from)


def write_model(directory: Path, model: Any, learned_from: str) -> None:
    """Store an ONNX `ModelProto` with a configuration that matches its graph.

    ONNX Runtime's CUDA provider plans its convolutions again whenever a shape changes. Requests
    are therefore not batched dynamically, and a model with variable shapes runs on the CPU.
    """
    weights = model.SerializeToString()
    lines = [f'name: "{directory.name}"', 'backend: "onnxruntime"', f"max_batch_size: {MAX_BATCH}"]
    has_variable_shape = False
    for role, tensors in (("input", model.graph.input), ("output", model.graph.output)):
        for tensor in tensors:
            tensor_type = tensor.type.tensor_type
            dims = [dim.dim_value or -1 for dim in tensor_type.shape.dim[1:]]
            has_variable_shape |= -1 in dims
            data_type = _TRITON_TYPES[tensor_type.elem_type]
            lines.append(f'{role} {{ name: "{tensor.name}" data_type: {data_type} dims: {dims} }}')
    if has_variable_shape:
        lines.append("instance_group { kind: KIND_CPU }")
    parameters = {"sha256": hashlib.sha256(weights).hexdigest(), "learned_from": learned_from}
    for name, value in parameters.items():
        quoted = json.dumps(value, ensure_ascii=False)
        lines.append(f'parameters {{ key: "{name}" value: {{ string_value: {quoted} }} }}')
    _write_model_files(directory, weights, "\n".join(lines) + "\n")


def _write_model_files(directory: Path, weights: bytes, config: str) -> None:
    """A write that fails, as on a full disk, leaves the previous model unchanged."""
    contents = {get_weights_path(directory): weights, directory / "config.pbtxt": config.encode()}
    get_weights_path(directory).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as temporary_directory:
        for path, data in contents.items():
            Path(temporary_directory, path.name).write_bytes(data)
        for path in contents:
            Path(temporary_directory, path.name).replace(path)
