"""A reader that detects hieroglyphs and oracle bone script, and reads them sign by sign."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from estampage.errors import EstampageError
from estampage.imaging.conversion import RGBImage
from estampage.inference.recognition.reader import Reader, Script
from estampage.inference.recognition.recognizer import Recognizer
from estampage.inference.result_builder import SCORE_DECIMALS
from estampage.inference.runtimes.base import Device
from estampage.inference.signs.classifier import (
    SignClassifier,
    SignPrediction,
    load_sign_classifier,
)
from estampage.layout.options import Layout
from estampage.layout.sign_order import get_region_boxes, order_signs
from estampage.models.config import read_config
from estampage.models.registry import SIGN_MODELS
from estampage.results import (
    SIGN_SCRIPTS,
    UNREADABLE,
    Alternative,
    Direction,
    Level,
    Region,
    Result,
    SignScript,
)

SCRIPT_SAMPLE_SIZE = 24  # regions that decide a page's script
# Limits on that sample, set on training pages. A stroke or two, such as 一, fits every script.
MIN_SIGN_COUNTS = {"hieroglyphs": 3, "oracle": 2}
MIN_PAGE_SCRIPT_PROBABILITIES = {"hieroglyphs": 0.72, "oracle": 0.8}
MIN_PAGE_HIEROGLYPH_CONFIDENCE = 0.42  # handwriting can resemble the script, but no one sign
MIN_SIGN_SCRIPT_PROBABILITY = 0.05  # below this, a region on a page of signs is unreadable


class SignReader(Reader):
    """Reads character-level results in a sign script, and leaves all others to `text_reader`.

    Each classifier loads when a page first needs it.

    Args:
        text_reader: The reader of Chinese and Latin script.
        device: The classifiers' device.
        model_directory: A sign classifier that replaces the shipped one of its script, and gives
            the reader its name.
    """

    def __init__(
        self, text_reader: Reader, device: Device, model_directory: Path | None = None
    ) -> None:
        super().__init__(
            text_reader.name,
            text_reader.recognizers,
            text_reader.thresholds,
            text_reader.word_recognizers,
        )
        self.model_directory = model_directory
        self._models: dict[SignScript, str | Path] = {**SIGN_MODELS}
        if model_directory:
            config = read_config(model_directory)
            assert config.family == "signs"
            self.name, self._models[config.script] = config.name, model_directory
        self._load_classifier = cache(partial(load_sign_classifier, device=device))

    @property
    def sources(self) -> list[Path]:
        """The directories of the models that the reader is named after."""
        return [self.model_directory] if self.model_directory else super().sources

    def get_classifier(self, script: SignScript) -> SignClassifier:
        """Return the classifier of `script`, loading it if necessary."""
        return self._load_classifier(self._models[script])

    def read(
        self,
        pixels: RGBImage,
        result: Result,
        direction: Direction | None = None,
        *,
        script: Script | None = None,
        layout: Layout | None = None,
        keep_regions: bool = False,
    ) -> Result:
        """Recognize every region; see `Reader.read`. Hieroglyphs are ordered by their facing."""
        classifier = self._select_classifier(pixels, result, script)
        if classifier is None:
            regions = tuple(replace(region, line_index=None) for region in result.regions)
            return super().read(
                pixels,
                replace(result, regions=regions),
                direction,
                script=script,
                layout=layout,
                keep_regions=keep_regions,
            )
        signs, facing_logits = _read_signs(classifier, pixels, result.regions, script)
        if classifier.config.script == "hieroglyphs" and not keep_regions:
            lines = order_signs(get_region_boxes(signs), np.array(facing_logits), direction)
            signs = [
                replace(signs[index], direction=line.direction, line_index=line_index)
                for line_index, line in enumerate(lines)
                for index in line.indices
            ]
        return replace(
            result, regions=tuple(signs), reader=classifier.config.name, main_keywords=(), hits=None
        )

    def read_missing_text(
        self,
        pixels: RGBImage,
        result: Result,
        direction: Direction | None = None,
        *,
        script: Script | None = None,
    ) -> Result:
        """Recognize only the regions whose text is None; see `Reader.read_missing_text`."""
        classifier = self._select_classifier(pixels, result, script)
        if classifier is None:
            return super().read_missing_text(pixels, result, direction, script=script)
        unread_regions = [region for region in result.regions if region.text is None]
        signs = iter(_read_signs(classifier, pixels, unread_regions, script)[0])
        regions = tuple(next(signs) if region.text is None else region for region in result.regions)
        return replace(result, regions=regions, reader=result.reader or classifier.config.name)

    def select_recognizers(self, script: Script | None, level: Level = "line") -> list[Recognizer]:
        """Return the text recognizers of `script`, of which a sign script needs none.

        Raises:
            EstampageError: If `script` is a sign script and `level` is not "character".
        """
        if script not in SIGN_SCRIPTS:
            return super().select_recognizers(script, level)
        if level != "character":
            raise EstampageError(f"script={script!r} needs level='character'; got {level!r}")
        return []

    def detect_script(self, pixels: RGBImage, result: Result) -> SignScript | None:
        """Return the sign script of a sample of the characters of `result`, or None for another."""
        if not result.regions:
            return None
        sample_indices = np.linspace(0, len(result.regions) - 1, SCRIPT_SAMPLE_SIZE)
        polygons = [result.regions[index].points for index in np.unique(sample_indices.astype(int))]
        probabilities = {}
        for script in SIGN_SCRIPTS:
            predictions = self.get_classifier(script).classify_signs(pixels, polygons)
            probability = np.mean([sign.script_probability for sign in predictions])
            confidence = np.mean(
                [sign.script_probability * sign.probabilities[0] for sign in predictions]
            )
            if (
                len(predictions) >= MIN_SIGN_COUNTS[script]
                and probability > MIN_PAGE_SCRIPT_PROBABILITIES[script]
                and (script == "oracle" or confidence > MIN_PAGE_HIEROGLYPH_CONFIDENCE)
            ):
                probabilities[script] = probability
        return max(probabilities, key=probabilities.__getitem__, default=None)

    def _select_classifier(
        self, pixels: RGBImage, result: Result, script: Script | None
    ) -> SignClassifier | None:
        """Return the classifier of the named or detected script, or None for the text reader."""
        is_valid_image = pixels.shape[:2] == (result.height, result.width)
        if not (is_valid_image and result.regions and result.regions[0].level == "character"):
            return None  # the text reader reports an invalid image or level
        script = script or self.detect_script(pixels, result)
        return self.get_classifier(script) if script in SIGN_SCRIPTS else None


def _read_signs(
    classifier: SignClassifier, image: RGBImage, regions: Sequence[Region], script: Script | None
) -> tuple[list[Region], list[float]]:
    """Return the read regions and their facing logits. A named `script` applies to every region."""
    predictions = classifier.classify_signs(image, [region.points for region in regions])
    signs = []
    for region, prediction in zip(regions, predictions, strict=True):
        sign = replace(region, text=UNREADABLE, confidence=0.0, character_scores=None, rotation=0)
        if script or prediction.script_probability >= MIN_SIGN_SCRIPT_PROBABILITY:
            sign = _apply_prediction(sign, prediction, classifier.config.script)
        signs.append(sign)
    return signs, [prediction.facing_logit for prediction in predictions]


def _apply_prediction(region: Region, prediction: SignPrediction, script: SignScript) -> Region:
    """Attach the candidates. Those of an oracle bone character are too uncertain to be its text."""
    alternatives = [
        Alternative(0, character, probability)
        for character, probability in zip(
            prediction.characters, prediction.probabilities, strict=True
        )
    ]
    if script == "oracle":
        return region.attach_character_scores([0], alternatives)
    best = alternatives.pop(0)
    region = replace(
        region, text=best.character, confidence=round(best.probability, SCORE_DECIMALS)
    )
    return region.attach_character_scores([best.probability], alternatives)
