"""Inference with PP-OCR's recognition model, which is accurate on modern print."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.files import read_typed_file
from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.recognition_builder import RecognitionBuilder
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer
from estampage.inference.runtimes.onnx import OnnxRuntime
from estampage.models.download import download_from_hub
from estampage.models.recognition.beam_search import Hypothesis
from estampage.models.recognition.frame_candidates import FrameCandidates

PP_OCR_NAME = "pp-ocr"
REPOSITORY = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
GRAPH_FILE = "inference.onnx"
SETTINGS_FILE = "inference.yml"

# In pixels:
INPUT_HEIGHT = 48
MIN_INPUT_WIDTH = 320  # a shorter line is padded with zeros
MIN_LINE_LENGTH = INPUT_HEIGHT / 4
MAX_LINE_LENGTH = 6400


class _PostProcessSettings(msgspec.Struct):
    character_dict: list[str | int]


class _PpOcrSettings(msgspec.Struct, rename="pascal"):
    post_process: _PostProcessSettings


@dataclass(frozen=True)
class _PpOcrEncodedLine(EncodedLine):
    candidates: FrameCandidates
    positions: NDArray  # of each frame, as a fraction of the line's length


class PpOcrRecognizer(Recognizer):
    """A `Recognizer` that runs a PP-OCR model on the CPU with greedy CTC decoding.

    Its confidences are the network's own probabilities, without calibration.

    Args:
        source: A directory with `GRAPH_FILE` and `SETTINGS_FILE`, as PaddlePaddle publishes it, or
            an ONNX graph whose metadata lists its characters.

    Raises:
        EstampageError: If a file is invalid or the graph does not match its character list.
    """

    supports_chinese = True
    supports_latin = True
    min_confidence = 0.5  # PaddleOCR's default

    def __init__(self, source: Path) -> None:
        graph_path = source / GRAPH_FILE if source.is_dir() else source
        self.source: Path | None = graph_path
        self._runtime = OnnxRuntime(graph_path)
        characters = ["", *self._read_characters(graph_path), " "]  # by class index
        self._builder = RecognitionBuilder(characters)
        output_shape = self._runtime.session.get_outputs()[0].shape
        if output_shape[2:] != [len(characters)]:
            raise EstampageError(
                f"{graph_path}: not a recognition model for its list of characters; the output "
                f"has shape {output_shape}, expected {len(characters)} classes"
            )

    def encode_lines(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        """Run the network on each line; see `Recognizer`."""
        return [self._encode_line(image, rectifier) for rectifier in rectifiers]

    def decode_lines(
        self, lines: Sequence[EncodedLine], *, right_to_left: bool = False
    ) -> list[Recognition]:
        """Return each line's best path, which has the same score in both directions."""
        order = slice(None, None, -1 if right_to_left else 1)
        recognitions = []
        for line in cast("Sequence[_PpOcrEncodedLine]", lines):
            candidates, positions = line.candidates[order], line.positions[order]
            hypothesis = Hypothesis(candidates.decode_greedily(), 0.0)
            recognitions.append(self._builder.build_recognition(candidates, hypothesis, positions))
        return recognitions

    def _encode_line(self, image: RGBImage, rectifier: LineRectifier) -> _PpOcrEncodedLine:
        length = min(max(INPUT_HEIGHT * rectifier.aspect_ratio, MIN_LINE_LENGTH), MAX_LINE_LENGTH)
        crop = rectifier.rectify_crop(image, INPUT_HEIGHT, length)
        if rectifier.is_column:
            crop = np.rot90(crop)  # the model was trained on columns rotated counterclockwise
        crop_width = crop.shape[1]
        inputs = np.zeros((1, 3, INPUT_HEIGHT, max(MIN_INPUT_WIDTH, crop_width)), np.float32)
        inputs[0, :, :, :crop_width] = crop[..., ::-1].transpose(2, 0, 1) / 127.5 - 1  # BGR, -1..1

        candidates = FrameCandidates.from_probabilities(self._runtime.run(inputs)[0][0])
        frame_width = inputs.shape[3] / len(candidates)
        positions = (np.arange(len(candidates)) + 0.5) * frame_width / crop_width
        return _PpOcrEncodedLine(self._builder.build_preview(candidates), candidates, positions)

    def _read_characters(self, graph_path: Path) -> list[str]:
        metadata = self._runtime.session.get_modelmeta().custom_metadata_map
        if character_lines := metadata.get("character"):
            return list(character_lines.split("\n"))
        settings = read_typed_file(graph_path.with_name(SETTINGS_FILE), _PpOcrSettings)
        return [str(character) for character in settings.post_process.character_dict]


def download_pp_ocr() -> Path:
    """Download `REPOSITORY` from the Hugging Face Hub, unless it is cached.

    Returns:
        The directory that contains `GRAPH_FILE` and `SETTINGS_FILE`.

    Raises:
        EstampageError: If the download fails.
    """
    try:
        return download_from_hub(REPOSITORY, (SETTINGS_FILE, GRAPH_FILE))
    except EstampageError as error:
        raise EstampageError(
            f"could not download {REPOSITORY}; name a directory with its files instead "
            f"({error.__cause__ or error})"
        ) from error
