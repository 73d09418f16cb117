"""The training task that adapts a trained recognizer to a few lines."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import torch
from torch import nn

from estampage.models.config import ModelConfig, RecognitionModelConfig
from estampage.models.recognition.alphabet import BLANK, UNKNOWN, Alphabet
from estampage.models.recognition.language_model import read_language_model, write_language_model
from estampage.models.recognition.network import RecognitionNetwork, RecognitionOutput
from estampage.text import to_simplified, to_traditional
from estampage.training.recipe import ScheduleConfig
from estampage.training.recognition.language_adaptation import adapt_language_model
from estampage.training.recognition.transcriptions import PLAIN_FORMS, iterate_transcriptions
from estampage.training.sources import DataSource
from estampage.training.tasks import RecognitionTask, StateDict

MAX_NEW_CLASS_BONUS = 1.0  # logits, over the class that a new one copies
SIMPLIFIED_FORM_PENALTY = 5.0  # logits, for those that a text in traditional characters lacks
MIN_TRADITIONAL_FRACTION = 0.1  # of such a text's characters, which have a simplified form


@dataclass(frozen=True)
class AdaptationSettings:
    """How a recognizer of one script is fine-tuned.

    Attributes:
        epoch_count: Passes over the training lines.
        learning_rate: The peak learning rate.
        classifier_rate_factor: The classifier's learning rate, relative to that.
        trains_context: Whether the layers after the convolutions, and the batch normalization
            statistics, are updated.
        absent_class_margin: Subtracted, in training only, from the logits of the characters that
            the lines lack. Otherwise the network learns that those never occur.
    """

    epoch_count: int
    learning_rate: float
    classifier_rate_factor: float
    trains_context: bool = True
    absent_class_margin: float = 0


ALPHABETIC_SETTINGS = AdaptationSettings(
    epoch_count=25, learning_rate=1e-3, classifier_rate_factor=3
)
# A hundred lines lack a third of the characters of other pages, so forgetting is the main risk.
CHINESE_SETTINGS = AdaptationSettings(
    epoch_count=25,
    learning_rate=7e-4,
    classifier_rate_factor=4,
    trains_context=False,
    absent_class_margin=4,
)


class AdaptationTask(RecognitionTask):
    """Fine-tuning of a recognizer, whose alphabet and n-grams are extended instead of replaced.

    Args:
        config: The base model's configuration, with any new characters appended to its alphabet.
        sources: The user's lines.
        base_model_directory: The model to adapt.
        settings: Selects the trainable layers and the margin.
    """

    def __init__(
        self,
        config: RecognitionModelConfig,
        sources: Sequence[DataSource],
        base_model_directory: Path,
        settings: AdaptationSettings,
    ) -> None:
        super().__init__(config, sources)
        self.base_model_directory = base_model_directory
        self.settings = settings
        self.alphabet = Alphabet(config.alphabet)

    @cached_property
    def training_texts(self) -> list[str]:
        """The transcriptions of the training split."""
        return list(iterate_transcriptions(self.sources, self.alphabet, exclude_validation=True))

    def configure_network(self, network: nn.Module, schedule: ScheduleConfig) -> None:
        """Freeze the classifier's rows of absent characters, and what `settings` exclude."""
        super().configure_network(network, schedule)
        encoder = cast("RecognitionNetwork", network).encoder
        if not self.settings.trains_context:
            for layer in (encoder.context, encoder.refine, encoder.norm, encoder.ctc_head):
                layer.requires_grad_(False)
            for module in encoder.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        is_present = torch.zeros(len(self.alphabet), dtype=torch.bool)
        is_present[[BLANK, *self.alphabet.encode("".join(self.training_texts))]] = True
        margin = self.settings.absent_class_margin

        def adjust_classifier(
            _module: nn.Module, _inputs: object, output: RecognitionOutput
        ) -> RecognitionOutput:
            weight, bias = output.classifier_weight, output.classifier_bias
            mask = is_present.to(bias.device)
            return output._replace(
                classifier_weight=weight.where(mask[:, None], weight.detach()),
                classifier_bias=bias.where(mask, bias.detach() - margin),
            )

        network.register_forward_hook(adjust_classifier)  # inference calls only the submodules

    def adapt_weights(
        self, network: nn.Module, initial_weights: StateDict, initial_config: ModelConfig
    ) -> StateDict:
        """Return `initial_weights` with a classifier for the new alphabet and the user's forms.

        A new character copies the row of a similar one, with a bias for their relative frequency.
        """
        assert initial_config.family == "reader"
        base_classes = Alphabet(initial_config.alphabet).class_indices
        characters = self.alphabet.characters
        rows = [_find_similar_class(character, base_classes) for character in characters]
        weight, bias = (initial_weights[f"classifier.{name}"][rows] for name in ("weight", "bias"))
        text = "".join(self.training_texts)
        counts = Counter(text)
        for index in range(len(base_classes), len(characters)):
            count_ratio = (counts[characters[index]] + 1) / (counts[characters[rows[index]]] + 1)
            bias[index] += min(math.log(count_ratio), MAX_NEW_CLASS_BONUS)
        if _is_traditional_chinese(text):
            is_simplified = [
                character not in counts and to_traditional(character) != character
                for character in characters
            ]
            bias -= SIMPLIFIED_FORM_PENALTY * torch.tensor(is_simplified)
        return initial_weights | {"classifier.weight": weight, "classifier.bias": bias}

    def write_extra_files(self, model_directory: Path, *, exclude_validation: bool) -> None:
        """Write the base model's n-grams, adapted to the training texts, if decoding uses them."""
        if self.config.uses_language_model:
            base_model = read_language_model(self.base_model_directory)
            adapted_model = adapt_language_model(base_model, self.training_texts)
            write_language_model(model_directory, adapted_model)


def _find_similar_class(character: str, class_indices: dict[str, int]) -> int:
    """Return the class of `character`, or of its plain, unaccented or standard form."""
    if character in class_indices:
        return class_indices[character]
    simplified = to_simplified(character)
    forms = (
        PLAIN_FORMS.get(character),
        unicodedata.normalize("NFKD", character)[0],
        to_traditional(simplified),
        simplified,
    )
    return next((class_indices[form] for form in forms if form and form in class_indices), UNKNOWN)


def _is_traditional_chinese(text: str) -> bool:
    traditional_count = sum(to_simplified(character) != character for character in text)
    return traditional_count > MIN_TRADITIONAL_FRACTION * len(text)
