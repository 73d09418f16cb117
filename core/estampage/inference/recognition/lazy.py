"""A recognizer that loads its model on first use."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer
from estampage.models.recognition.language_model import LanguageModel


class LazyRecognizer(Recognizer):
    """Defers loading, so that a page in one script does not pay for the other script's model.

    Args:
        load_recognizer: Loads the model. It is called once, by the first thread that needs it.
        source: The model's directory.
        supports_chinese: Whether the model reads Chinese rather than Latin.
        min_confidence: The model's `Recognizer.min_confidence`.
    """

    def __init__(
        self,
        load_recognizer: Callable[[], Recognizer],
        source: Path,
        *,
        supports_chinese: bool,
        min_confidence: float,
    ) -> None:
        self.source = source
        self.supports_chinese = supports_chinese
        self.supports_latin = not supports_chinese
        self.min_confidence = min_confidence
        self._load_recognizer = load_recognizer
        self._recognizer: Recognizer | None = None
        self._lock = threading.Lock()

    def encode_lines(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        """Load the model if necessary, and run it; see `Recognizer`."""
        return self._get_recognizer().encode_lines(image, rectifiers)

    def decode_lines(
        self, lines: Sequence[EncodedLine], *, right_to_left: bool = False
    ) -> list[Recognition]:
        """Decode lines from `encode_lines`; see `Recognizer`."""
        return self._get_recognizer().decode_lines(lines, right_to_left=right_to_left)

    def get_language_model(self) -> LanguageModel | None:
        """Return the model's character n-grams; see `Recognizer`."""
        return self._get_recognizer().get_language_model()

    def _get_recognizer(self) -> Recognizer:
        with self._lock:
            self._recognizer = self._recognizer or self._load_recognizer()
            return self._recognizer
