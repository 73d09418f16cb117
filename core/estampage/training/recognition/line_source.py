"""The interface of real and synthetic line sources, and their factories."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from numpy.random import Generator

from estampage.files import read_text
from estampage.imaging.paths import find_images
from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet, get_repertoire_characters
from estampage.synthesis import fonts
from estampage.synthesis.arrays import FloatImage
from estampage.synthesis.lines.chinese import (
    CalligraphyLineGenerator,
    ChinesePrintLineGenerator,
    CorpusSampler,
    UnknownCharacterSampler,
)
from estampage.synthesis.lines.latin import HandwritingLineGenerator, SignLineGenerator
from estampage.synthesis.lines.running_text import RunningTextLineGenerator
from estampage.text import contains_chinese
from estampage.training.recipe import SyntheticLinesConfig
from estampage.training.recognition.line_crops import extract_lines
from estampage.training.recognition.real_lines import RealLineSampler
from estampage.training.recognition.transcriptions import iterate_transcriptions
from estampage.training.sources import DataSource

MIN_SENTENCE_LENGTH = 21  # characters
SCRIPTS_BY_STYLE = {  # the script of "running-text" is that of its languages
    "signs": fonts.LATIN_PRINT,
    "handwriting": fonts.FRENCH,
    "calligraphy": fonts.CHINESE,
    "chinese-print": fonts.CHINESE_PRINT,
    "unknown-characters": fonts.CHINESE,
}


class LineSource(Protocol):
    """A source of random text line images with their transcriptions."""

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Sample one line.

        Args:
            rng: The random generator.
            max_length: Approximate limit on the line's length, in pixels.
            is_column: Whether to sample vertical text. It is returned transposed.

        Returns:
            A grayscale image of shape (LINE_THICKNESS, length) and its text, or None if this
            attempt found no suitable line.
        """


def create_line_sources(
    sources: Sequence[DataSource], model_config: RecognitionModelConfig, *, exclude_validation: bool
) -> list[LineSource]:
    """Return a line source for each of `sources`.

    Args:
        sources: The data sources.
        model_config: Supplies the network and the alphabet.
        exclude_validation: Whether to use the training split only.

    Raises:
        EstampageError: If a source has no usable text, or no font covers a style's script.
    """
    alphabet = Alphabet(model_config.alphabet)
    sentences = [
        text
        for text in iterate_transcriptions(sources, alphabet, exclude_validation=exclude_validation)
        if len(text) >= MIN_SENTENCE_LENGTH and not contains_chinese(text)
    ]
    line_sources: list[LineSource] = []
    for source in sources:
        if source.synthetic_lines:
            generator = _create_line_generator(source.synthetic_lines, model_config, sentences)
            line_sources.append(generator)
        else:
            images = source.get_images(exclude_validation=exclude_validation)
            lines = extract_lines(images, source.config, alphabet)
            max_crop = source.config.max_line_crop
            line_sources.append(RealLineSampler(lines, model_config.network, max_crop))
    return line_sources


def _create_line_generator(
    config: SyntheticLinesConfig, model_config: RecognitionModelConfig, sentences: Sequence[str]
) -> LineSource:
    """Return the generator of `config.style`. Running text in Latin script quotes `sentences`."""
    font_paths = find_style_fonts(config)
    network_config = model_config.network
    background_paths = (
        find_images(Path(config.background_directory)) if config.background_directory else []
    )
    match config.style:
        case "signs":
            return SignLineGenerator(font_paths, background_paths, network_config)
        case "handwriting":
            return HandwritingLineGenerator(font_paths, network_config)
        case "chinese-print":
            return ChinesePrintLineGenerator(font_paths, background_paths, network_config)
        case "running-text":
            quoted_sentences = sentences if _get_script(config) == fonts.LATIN_PRINT else ()
            return RunningTextLineGenerator(
                font_paths, quoted_sentences, network_config, config.languages
            )
        case "calligraphy" | "unknown-characters":
            text_sampler = _create_text_sampler(config, Alphabet(model_config.alphabet))
            return CalligraphyLineGenerator(font_paths, text_sampler, network_config)


def _create_text_sampler(
    config: SyntheticLinesConfig, alphabet: Alphabet
) -> CorpusSampler | UnknownCharacterSampler:
    # With a Latin alphabet, Chinese lines train the unknown class.
    characters = "".join(filter(contains_chinese, alphabet.characters))
    corpus_sampler = CorpusSampler(
        config.read_corpus(), characters or get_repertoire_characters("big5")
    )
    if config.characters_path:
        return UnknownCharacterSampler(corpus_sampler, read_text(Path(config.characters_path)))
    return corpus_sampler


def _get_script(config: SyntheticLinesConfig) -> fonts.Script:
    if config.languages:
        return fonts.SCRIPTS_BY_LANGUAGE[config.languages[0]]
    return SCRIPTS_BY_STYLE[config.style]


def find_style_fonts(config: SyntheticLinesConfig) -> list[Path]:
    """Return the fonts for `config.style`, from `config.font_directory` or from the system."""
    font_directory = Path(config.font_directory) if config.font_directory else None
    return fonts.find_fonts(font_directory, _get_script(config))
