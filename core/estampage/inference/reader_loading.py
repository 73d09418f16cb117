"""Loading of a reader by its name or path."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from estampage.errors import EstampageError
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.inference.recognition.lazy import LazyRecognizer
from estampage.inference.recognition.pp_ocr import (
    GRAPH_FILE,
    PP_OCR_NAME,
    PpOcrRecognizer,
    download_pp_ocr,
)
from estampage.inference.recognition.reader import Reader
from estampage.inference.recognition.recognizer import Recognizer
from estampage.inference.runtimes.base import Device
from estampage.inference.runtimes.factory import resolve_device
from estampage.inference.signs.reader import SignReader
from estampage.models.config import CONFIG_FILE, read_config
from estampage.models.registry import (
    DEFAULT_READER,
    READER_MODELS,
    SIGN_MODELS,
    is_hub_name,
    locate_model,
)


def load_reader(name: str | os.PathLike[str] = DEFAULT_READER, device: Device = "auto") -> Reader:
    """Load a reader, which recognizes the text of a result's regions.

    The shipped reader loads each of its models when a page first needs it. A model that was
    fine-tuned from one of them is combined with the others, so it still reads their scripts.

    Args:
        name: "attention-reader", "pp-ocr", the directory or Hub repository of an Estampage
            recognition model or sign classifier, a PP-OCR directory, or a PP-OCR `.onnx` file.
        device: "auto", "cpu", "cuda" or "mps". PP-OCR always runs on the CPU.

    Returns:
        The reader.

    Raises:
        EstampageError: If `name` is not a recognition model or cannot be downloaded.
    """
    if name == DEFAULT_READER:
        return _create_default_reader(DEFAULT_READER, {}, device)
    if name == PP_OCR_NAME:
        return Reader(PP_OCR_NAME, [PpOcrRecognizer(download_pp_ocr())])
    path = Path(name)
    if path.suffix == ".onnx" or (path / GRAPH_FILE).is_file():
        return Reader(PP_OCR_NAME, [PpOcrRecognizer(path)])
    if name in SIGN_MODELS.values() or is_hub_name(name):
        path = locate_model(name)
    if not (path / CONFIG_FILE).is_file():
        raise EstampageError(
            f"no reader {str(name)!r}: expected {DEFAULT_READER}, {PP_OCR_NAME}, "
            f"or a directory that contains {CONFIG_FILE} or {GRAPH_FILE}"
        )
    if read_config(path).family == "signs":
        return _create_default_reader(DEFAULT_READER, {}, device, path)
    recognizer = _load_attention_recognizer(path, device)
    config = recognizer.config
    if config.replaces in READER_MODELS:
        return _create_default_reader(config.name, {config.replaces: recognizer}, device)
    return Reader(config.name, [recognizer])


def _create_default_reader(
    name: str,
    replacements: Mapping[str, Recognizer],
    device: Device,
    sign_model_directory: Path | None = None,
) -> Reader:
    """Combine `READER_MODELS` and `SIGN_MODELS`, except for those that the arguments replace."""
    device = resolve_device(device)
    latin, chinese, words = (
        replacements.get(model) or _create_lazy_recognizer(model, device) for model in READER_MODELS
    )
    text_reader = Reader(name, [latin, chinese], word_recognizers=[words, chinese])
    return SignReader(text_reader, device, sign_model_directory)


def _create_lazy_recognizer(model_name: str, device: Device) -> LazyRecognizer:
    model_directory = locate_model(model_name)
    config = read_config(model_directory)
    assert config.family == "reader"
    return LazyRecognizer(
        partial(AttentionRecognizer.from_directory, model_directory, config, device),
        model_directory,
        supports_chinese=model_name.endswith("chinese"),
        min_confidence=config.decoding.min_confidence,
    )


def _load_attention_recognizer(model_directory: Path, device: Device) -> AttentionRecognizer:
    config = read_config(model_directory)
    if config.family != "reader":
        raise EstampageError(
            f"model={config.name!r} has family {config.family!r} and reads no text; "
            "expected 'reader'"
        )
    return AttentionRecognizer.from_directory(model_directory, config, device)
