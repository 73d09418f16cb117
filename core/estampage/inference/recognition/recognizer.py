"""The interface that every recognition model implements, and its output."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.alignment import WordRanges
from estampage.models.recognition.language_model import LanguageModel
from estampage.results import Alternative


@dataclass(frozen=True)
class Recognition:
    """The recognized text of one line.

    Attributes:
        text: The text in reading order, with single spaces between words.
        confidence: The expected fraction of correct characters, not counting spaces.
        score: The network's log probability plus the log prior. It is comparable only between
            recognitions of the same line by the same model.
        word_ranges: The position of each word, as fractions of the line's length from its left or
            top. Empty for a single word, and for a model without a CTC head.
        character_confidences: For each character of `text`, the probability that it is correct.
        alternatives: The next-best readings of the uncertain characters.
    """

    text: str
    confidence: float
    score: float = 0.0
    word_ranges: WordRanges = ()
    character_confidences: tuple[float, ...] = ()
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True)
class EncodedLine:
    """One line after the network's forward pass. A recognizer's subclass holds the output.

    Attributes:
        preview: The greedy transcription from the left or top, with only `text`, `confidence` and
            `score`, which is the best path's log probability, blanks included. In its text,
            `UNREADABLE` always stands for the network's unknown class.
    """

    preview: Recognition


class Recognizer(Protocol):
    """A recognition model for lines. It is thread-safe.

    Attributes:
        supports_chinese: Whether the model is used for Chinese columns and rows.
        supports_latin: Whether the model is used for Latin rows.
        min_confidence: A line at or below this confidence is reported as `UNREADABLE`.
        source: The directory or file that the model was loaded from, if any.
    """

    supports_chinese: bool
    supports_latin: bool
    min_confidence: float
    source: Path | None

    def encode_lines(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        """Run the network once on each line, which is enough to compare scripts and rotations.

        Args:
            image: The whole RGB image, of shape (H, W, 3).
            rectifiers: Each line's position and orientation in `image`.

        Returns:
            An output for each of `rectifiers`. It does not depend on the other lines.
        """
        ...

    def decode_lines(
        self, lines: Sequence[EncodedLine], *, right_to_left: bool = False
    ) -> list[Recognition]:
        """Find the most probable text of each line, with its alignment and alternatives.

        Args:
            lines: Outputs of this recognizer's `encode_lines`.
            right_to_left: Whether to decode from the right instead of from the left or the top.

        Returns:
            A recognition for each of `lines`.
        """
        ...

    def get_language_model(self) -> LanguageModel | None:
        """Return the character n-grams, if the model has any."""
        return None

    def recognize_line(
        self, image: RGBImage, rectifier: LineRectifier, *, right_to_left: bool = False
    ) -> Recognition:
        """Encode and decode the one line that `rectifier` locates in `image`."""
        lines = self.encode_lines(image, [rectifier])
        return self.decode_lines(lines, right_to_left=right_to_left)[0]
