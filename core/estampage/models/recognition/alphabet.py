"""The mapping between characters and a recognizer's class indices."""

import string
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from estampage.models.recognition.config import AlphabetConfig, Repertoire
from estampage.results import UNREADABLE

BLANK = 0  # the CTC blank, and the attention decoder's start and end token
UNKNOWN = 1  # the class of `UNREADABLE`, and of every character outside the alphabet
FRENCH_CHARACTERS = "àâçéèêëîïôùûüÿœæÀÂÇÉÈÊËÎÏÔÙÛÜŒ«»°€£"
BIG5_COMMON_CHARACTER_COUNT = 5401


class Alphabet:
    """The classes of a recognizer. Its length is the class count, including `BLANK`.

    Args:
        config: The character sets to include. A repeated character keeps its first index.

    Attributes:
        characters: The character of each class; that of `BLANK` is the empty string.
    """

    def __init__(self, config: AlphabetConfig) -> None:
        repertoires = "".join(get_repertoire_characters(name) for name in config.repertoires)
        self.characters = ["", *dict.fromkeys(UNREADABLE + repertoires + config.extra_characters)]

    @cached_property
    def class_indices(self) -> dict[str, int]:
        """The inverse of `characters`."""
        return {character: index for index, character in enumerate(self.characters)}

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, text: str) -> list[int]:
        """Return the class index of each character of `text`, `UNKNOWN` if it has none."""
        return [self.class_indices.get(character, UNKNOWN) for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        """Return the text of a sequence of class indices. Repeated classes are not collapsed."""
        return "".join(self.characters[class_index] for class_index in classes)


def get_repertoire_characters(name: Repertoire) -> str:
    """Return the characters of the repertoire `name`, in class order."""
    match name:
        case "ascii":
            return " " + string.digits + string.ascii_letters + string.punctuation
        case "french":
            return FRENCH_CHARACTERS
        case "gb2312":  # 6,763 simplified characters
            return _decode_two_byte_codes("gb2312", range(0xB0, 0xF8), range(0xA1, 0xFF))
        case "big5":  # the common traditional characters, by stroke count
            trail_bytes = [*range(0x40, 0x7F), *range(0xA1, 0xFF)]
            characters = _decode_two_byte_codes("big5", range(0xA4, 0xC7), trail_bytes)
            return characters[:BIG5_COMMON_CHARACTER_COUNT]


def _decode_two_byte_codes(
    encoding: str, lead_bytes: Iterable[int], trail_bytes: Iterable[int]
) -> str:
    # A newline follows each code, so that an unassigned one cannot merge with the next.
    grids = np.meshgrid(list(lead_bytes), list(trail_bytes), ord("\n"), indexing="ij")
    codes = np.stack(grids, axis=-1).astype(np.uint8).tobytes()
    return codes.decode(encoding, "ignore").replace("\n", "")
