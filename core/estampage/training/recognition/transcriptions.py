"""Normalization and filtering of the transcriptions that a recognizer trains on."""

# ruff: noqa: RUF001

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from estampage.annotations import Label, LabeledImage
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.targets import MAX_CHARACTERS
from estampage.text import strip_editorial_marks
from estampage.training.recipe import SourceConfig
from estampage.training.sources import DataSource

# Datasets follow different conventions for these characters.
PLAIN_FORMS = {
    **dict.fromkeys("’‘ʼ", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("–‑‒⸗¬", "-"),
    **dict.fromkeys("⟦⟧", ""),  # around deleted text
    **dict(zip("ſʳᵉᵗˢᵒᵐⁿˡᵈᵃ", "sretsomnlda", strict=True)),
    "ӓ": "ä",  # Cyrillic homoglyphs
    "ӧ": "ö",
    "…": "...",
}


def normalize_transcription(text: str, alphabet: Alphabet) -> str:
    """Return `text` without editorial marks or repeated whitespace.

    A character in `PLAIN_FORMS` is replaced, unless `alphabet` has a class for it.
    """
    characters = (
        character if character in alphabet.class_indices else PLAIN_FORMS.get(character, character)
        for character in strip_editorial_marks(text)
    )
    return " ".join("".join(characters).split())


def select_transcribed_labels(
    image: LabeledImage, config: SourceConfig, alphabet: Alphabet
) -> list[Label]:
    """Return the labels of `image` whose text passes the filters, with that text normalized.

    Args:
        image: A labeled image.
        config: Supplies `excluded_text_pattern` and `skip_unknown_characters`.
        alphabet: The recognizer's alphabet.
    """
    labels = []
    for label in image.labels:
        text = normalize_transcription(label.text or "", alphabet)
        if label.ignored or not 0 < len(text) < MAX_CHARACTERS:
            continue
        if config.excluded_text_pattern and re.search(config.excluded_text_pattern, text):
            continue
        if config.skip_unknown_characters and not set(text) <= alphabet.class_indices.keys():
            continue
        labels.append(replace(label, text=text))
    return labels


def iterate_transcriptions(
    sources: Sequence[DataSource], alphabet: Alphabet, *, exclude_validation: bool
) -> Iterator[str]:
    """Yield the text of every label of `sources` that `select_transcribed_labels` selects.

    Args:
        sources: The data sources.
        alphabet: The recognizer's alphabet.
        exclude_validation: Whether to omit the validation split.
    """
    for source in sources:
        for image in source.get_images(exclude_validation=exclude_validation):
            for label in select_transcribed_labels(image, source.config, alphabet):
                yield label.text or ""
