"""Resolves a model name to its directory: shipped, on disk, or on the Hugging Face Hub."""

import os
import re
from pathlib import Path

from estampage.errors import EstampageError
from estampage.extras import is_extra_installed
from estampage.models.config import (
    CONFIG_FILE,
    GRAPH_PARTS,
    LOG_FILE,
    WEIGHTS_FILE,
    get_graph_file_name,
    read_config,
)
from estampage.models.download import REPOSITORY_PATTERN, download_from_hub
from estampage.models.recognition.language_model import LANGUAGE_FILE
from estampage.resources import CHECKPOINTS_DIRECTORY
from estampage.results import LEVELS, SIGN_SCRIPTS, Level

DEFAULT_MODELS: dict[Level, str] = {
    "line": "dra-net",
    "word": "yolo-manuscript",
    "character": "yolo-acd",
}
DEFAULT_RESTORER = "restorer"
DEFAULT_READER = "attention-reader"
# The default reader's models: Latin-script lines, Chinese, and single Latin-script words.
READER_MODELS = tuple(f"{DEFAULT_READER}-{suffix}" for suffix in ("latin", "chinese", "words"))
SIGN_MODELS = {script: f"signs-{script}" for script in SIGN_SCRIPTS}

# The only files that are downloaded or published. None of them is a pickle.
MODEL_FILES = (
    CONFIG_FILE,
    WEIGHTS_FILE,
    LANGUAGE_FILE,
    LOG_FILE,
    *(get_graph_file_name(part) for part in GRAPH_PARTS),
)


def shipped_models() -> list[str]:
    """Return the names of the shipped detectors, ordered by level with each default first."""
    configs = [read_config(directory) for directory in _find_shipped_directories().values()]
    detectors = [config for config in configs if config.is_detector]
    detectors.sort(
        key=lambda config: (
            LEVELS.index(config.level),
            config.name != DEFAULT_MODELS[config.level],
            config.name,
        )
    )
    return [config.name for config in detectors]


def locate_model(model: str | os.PathLike[str], level: Level | None = None) -> Path:
    """Return a model's directory, downloading the model if it is on the Hub.

    Args:
        model: A shipped model's name, a directory, or a Hub repository as `owner/name` or
            `owner/name@revision`. Shipped names take precedence, so write `./dra-net` for a
            directory of that name.
        level: Completes a shipped name that ends in a level: `yolov8` with `level="word"` is
            `yolov8-word`. None completes it with `character`.

    Raises:
        EstampageError: If `model` is none of these, or the download fails or is not a valid model.
    """
    if isinstance(model, str):
        shipped_directories = _find_shipped_directories()
        for name in (model, f"{model}-{level or 'character'}"):
            if name in shipped_directories:
                return shipped_directories[name]
    if (Path(model) / CONFIG_FILE).is_file():
        return Path(model)
    if is_hub_name(model):
        return _download_model(str(model))
    raise EstampageError(
        f"no model {str(model)!r}: name one of {', '.join(shipped_models())}, "
        f"a directory that holds a {CONFIG_FILE}, or a Hub repository as OWNER/NAME"
    )


def is_hub_name(name: str | os.PathLike[str]) -> bool:
    """Return whether `name` denotes a Hub repository, `owner/name` or `owner/name@revision`.

    Without a revision, `owner` must not exist locally, so that a mistyped relative path is not
    sent to the Hub.
    """
    if not (isinstance(name, str) and re.fullmatch(rf"{REPOSITORY_PATTERN}(@.+)?", name)):
        return False
    return "@" in name or not Path(name).parent.exists()


def _download_model(hub_name: str) -> Path:
    """Download `owner/name[@revision]` and check that it is a valid model."""
    from huggingface_hub import cached_assets_path

    repository, _, revision = hub_name.partition("@")
    directory = download_from_hub(
        repository, MODEL_FILES, revision=revision or None, missing_ok=True
    )
    for file_name in (CONFIG_FILE, WEIGHTS_FILE):
        if not (directory / file_name).exists():
            raise EstampageError(f"{hub_name} is no Estampage model: it has no {file_name}")

    # Loading the weights strictly imports PyTorch, so a marker file limits it to once per commit.
    # Without PyTorch only the ONNX graph runs, and the weights go unchecked.
    marker_path = cached_assets_path("estampage", "checked", repository) / directory.name
    if not marker_path.exists() and is_extra_installed("torch"):
        from estampage.models.checkpoint import load_network

        load_network(directory)
        marker_path.touch()
    return directory


def _find_shipped_directories() -> dict[str, Path]:
    config_paths = CHECKPOINTS_DIRECTORY.glob(f"*/{CONFIG_FILE}")
    return {path.parent.name: path.parent for path in config_paths}
