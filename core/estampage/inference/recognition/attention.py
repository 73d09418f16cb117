"""Inference with one script's checkpoint of the attention reader."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from estampage.errors import EstampageError
from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition import line_views
from estampage.inference.recognition.attention_decoding import AttentionHead, AttentionInput
from estampage.inference.recognition.recognition_builder import RecognitionBuilder
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer
from estampage.inference.runtimes.base import Device, Runtime
from estampage.inference.runtimes.factory import load_runtime
from estampage.inference.runtimes.threads import map_in_parallel
from estampage.models.config import WEIGHTS_FILE, RecognitionModelConfig
from estampage.models.recognition import preprocessing
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.beam_search import Hypothesis, search_prefix_beams
from estampage.models.recognition.config import RecognitionDecodingConfig
from estampage.models.recognition.frame_candidates import Classifier, FrameCandidates
from estampage.models.recognition.language_model import LanguageModel, read_language_model
from estampage.models.recognition.language_prior import LanguagePrior
from estampage.text import contains_chinese

LINES_PER_TASK = 4  # they share the classifier's matrix product

# The CTC head's (frames, embedding) array, and the attention head's input if it can run.
type _EncoderOutput = tuple[NDArray[np.float32], AttentionInput | None]


@dataclass(frozen=True)
class _AttentionEncodedLine(EncodedLine):
    image: RGBImage
    rectifier: LineRectifier
    frames: NDArray[np.float32]
    attention_input: AttentionInput | None
    candidates: FrameCandidates


class AttentionRecognizer(Recognizer):
    """A `Recognizer` that runs CTC beam search with an n-gram prior, then attention rescoring.

    A model without a CTC head is decoded greedily by its attention decoder.

    Args:
        config: The model's configuration.
        runtimes: The networks, under the keys "encoder" and, if decoding uses it, "decoder".
        classifier: The weight, of shape (classes, embedding), and the bias of the output layer
            that both heads use.
        language_model: The character n-grams, or None to decode without them.
        source: The model's directory, if it has one.
    """

    def __init__(
        self,
        config: RecognitionModelConfig,
        runtimes: Mapping[str, Runtime],
        classifier: Sequence[NDArray],
        language_model: LanguageModel | None = None,
        source: Path | None = None,
    ) -> None:
        self.config = config
        self.source = source
        self.alphabet = Alphabet(config.alphabet)
        self.supports_chinese = contains_chinese("".join(self.alphabet.characters))
        self.supports_latin = not self.supports_chinese
        self.min_confidence = config.decoding.min_confidence
        self.builder = RecognitionBuilder(
            self.alphabet.characters,
            config.decoding.calibration,
            config.decoding.min_character_confidence,
        )
        self._runtimes = runtimes
        self._classifier = Classifier(*classifier)
        self._language_model = language_model
        self._prior = None
        if language_model and config.uses_language_model:
            self._prior = LanguagePrior(language_model, self.alphabet, config.decoding)

    @classmethod
    def from_directory(
        cls, model_directory: Path, config: RecognitionModelConfig, device: Device
    ) -> "AttentionRecognizer":
        """Load a checkpoint.

        Args:
            model_directory: The directory with the weights, graphs and language model.
            config: The configuration in that directory.
            device: One of `DEVICES`.

        Returns:
            The recognizer.

        Raises:
            EstampageError: If a file is missing or invalid, or `device` is unavailable.
        """
        runtimes = {"encoder": load_runtime(model_directory, device, "encoder")}
        if config.decoding.attention_weight or not config.loss.ctc_weight:
            runtimes["decoder"] = load_runtime(model_directory, device, "decoder")
        weights_path = model_directory / WEIGHTS_FILE
        try:
            with safe_open(weights_path, "numpy") as weights:
                classifier = [weights.get_tensor(f"classifier.{key}") for key in ("weight", "bias")]
        except (OSError, SafetensorError) as error:
            raise EstampageError(f"{weights_path}: {error}") from error
        language_model = None
        if config.uses_language_model:
            language_model = read_language_model(model_directory)
        return cls(config, runtimes, classifier, language_model, model_directory)

    def replace_decoding(self, decoding: RecognitionDecodingConfig) -> "AttentionRecognizer":
        """Return a recognizer with other settings, which shares the graphs and the n-grams."""
        config = replace(self.config, decoding=decoding)
        classifier = self._classifier.weight, self._classifier.bias
        return type(self)(config, self._runtimes, classifier, self._language_model, self.source)

    def get_language_model(self) -> LanguageModel | None:
        """Return the character n-grams, if the model has any."""
        return self._language_model

    def encode_lines(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        """Run the encoder on the first view of each line; see `Recognizer`."""
        chunk_size = max(LINES_PER_TASK, self._runtimes["encoder"].batch_size)
        chunks = list(batched(rectifiers, chunk_size))
        return list(chain(*map_in_parallel(partial(self._encode_chunk, image), chunks)))

    def _encode_chunk(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        side_padding = self.config.decoding.tta_paddings[0]
        inputs = []
        for rectifier in rectifiers:
            crop = line_views.crop_line(image, rectifier, side_padding, self.config.network)
            gray = preprocessing.convert_to_gray(crop)
            inputs.append(line_views.convert_to_input(gray, is_column=rectifier.is_column))
        outputs = self._run_encoder(inputs)
        if self.config.loss.ctc_weight:
            line_candidates = self._classifier.classify_lines([frames for frames, _ in outputs])
        else:
            head = self._create_attention_head()
            line_candidates = [head.decode_greedily(line) for _, line in outputs if line]
        return [
            _AttentionEncodedLine(
                self.builder.build_preview(candidates), image, rectifier, *output, candidates
            )
            for rectifier, output, candidates in zip(
                rectifiers, outputs, line_candidates, strict=True
            )
        ]

    def decode_lines(
        self, lines: Sequence[EncodedLine], *, right_to_left: bool = False
    ) -> list[Recognition]:
        """Return the most probable text of each line; see `Recognizer`."""
        return map_in_parallel(partial(self._decode_line, right_to_left=right_to_left), lines)

    def _decode_line(self, line: EncodedLine, *, right_to_left: bool) -> Recognition:
        candidates, hypothesis = self.search_line(line, right_to_left=right_to_left)
        positions = None
        if self.config.loss.ctc_weight:
            aspect_ratio = cast("_AttentionEncodedLine", line).rectifier.aspect_ratio
            positions = line_views.compute_frame_positions(
                len(candidates), aspect_ratio, self.config.network
            )[:: -1 if right_to_left else 1]
        return self.builder.build_recognition(candidates, hypothesis, positions)

    def search_line(
        self, line: EncodedLine, *, right_to_left: bool = False
    ) -> tuple[FrameCandidates, Hypothesis]:
        """Return the candidates of `line` in reading order, and the best hypothesis for them."""
        line = cast("_AttentionEncodedLine", line)
        candidates = self._augment_line(line) if self.config.loss.ctc_weight else line.candidates
        candidates = candidates[:: -1 if right_to_left else 1]
        if not self.config.loss.ctc_weight:
            return candidates, Hypothesis(candidates.decode_greedily(), 0.0)
        decoding = self.config.decoding
        hypotheses = search_prefix_beams(candidates, self._prior, decoding.pruning_ratio)
        weight = decoding.attention_weight
        if weight and line.attention_input and len(hypotheses) > 1 and not right_to_left:
            head = self._create_attention_head()
            return candidates, head.select_hypothesis(hypotheses, line.attention_input, weight)
        return candidates, hypotheses[0]

    def _create_attention_head(self) -> AttentionHead:
        return AttentionHead(self._runtimes["decoder"], self._classifier, self.alphabet)

    def _run_encoder(self, inputs: Sequence[NDArray[np.uint8]]) -> list[_EncoderOutput]:
        """Batch the inputs of equal shape. Padding would change the bidirectional LSTM's output."""
        encoder = self._runtimes["encoder"]
        max_step_count = preprocessing.count_steps(self.config.loss.max_attention_length)
        indices_by_shape = defaultdict(list)
        for index, line_input in enumerate(inputs):
            indices_by_shape[line_input.shape].append(index)
        outputs: dict[int, _EncoderOutput] = {}
        for indices in indices_by_shape.values():
            for batch in batched(indices, encoder.batch_size):
                arrays = encoder.run(np.stack([inputs[index] for index in batch]))
                for index, feature_map, steps, frames in zip(batch, *arrays, strict=True):
                    can_attend = len(steps) <= max_step_count or not self.config.loss.ctc_weight
                    attention_input = AttentionInput(feature_map, steps) if can_attend else None
                    outputs[index] = frames, attention_input
        return [outputs[index] for index in range(len(inputs))]

    def _augment_line(self, line: _AttentionEncodedLine) -> FrameCandidates:
        """Return the line's candidates, with test-time augmentation if they are not sharp."""
        decoding = self.config.decoding
        if line_views.compute_sharpness(line.candidates) >= decoding.tta_confidence_threshold:
            return line.candidates
        first_padding, *other_paddings = decoding.tta_paddings
        views: list[NDArray | None] = [
            preprocessing.convert_to_gray(self._crop_line(line, padding))
            for padding in other_paddings
        ]
        if self.supports_chinese:
            views.append(preprocessing.extract_chroma(self._crop_line(line, first_padding)))
        inputs = [
            line_views.convert_to_input(view, is_column=line.rectifier.is_column)
            for view in views
            if view is not None
        ]
        if not inputs:
            return line.candidates
        view_frames = [frames for frames, _ in self._run_encoder(inputs)]
        fused_frames = line_views.fuse_views(
            [line.frames, *view_frames],
            [line.candidates, *self._classifier.classify_lines(view_frames)],
        )
        return self._classifier.classify_lines([fused_frames])[0]

    def _crop_line(self, line: _AttentionEncodedLine, side_padding: float) -> RGBImage:
        return line_views.crop_line(line.image, line.rectifier, side_padding, self.config.network)
