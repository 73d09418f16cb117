"""The Chinese corpus, the recognizer's alphabet, and a sample of characters outside it."""

import random
import re
from pathlib import Path

from estampage.errors import EstampageError
from estampage.models.recognition.alphabet import Alphabet
from estampage.text import CHINESE_RUN_PATTERN
from estampage.training.recipe import read_recipe
from preparation.inputs import Inputs

REPOSITORY = "chinese-poetry/chinese-poetry"
# The classics and primers, half of the Tang poems, and a few of the Song poems
CORPUS_PATH_PATTERN = (
    r"(四书五经|蒙学|论语|诗经|楚辞|幽梦影)/.*\.json"
    r"|全唐诗/poet\.(tang\.\d*[02468]000|song\.\d*00000)\.json"
)
IDEOGRAPH_CODE_POINTS = (*range(0x3400, 0x4DB6), *range(0x4E00, 0x9FA5))
KANA_CODE_POINTS = (*range(0x3042, 0x3094), *range(0x30A2, 0x30F4))
IDEOGRAPH_HOMOGLYPHS = "ニロカタエハトオセ"  # katakana that look like ideographs of the alphabet
UNKNOWN_IDEOGRAPH_COUNT = 2500


def build_chinese_text(inputs: Inputs, output_directory: Path) -> None:
    """Write `corpus.txt`, `alphabet.txt` and `unknown-characters.txt`.

    Raises:
        EstampageError: If `inputs.recipe_path` does not train a recognizer.
    """
    config = read_recipe(inputs.recipe_path).model
    if config.family != "reader":
        raise EstampageError(f"{inputs.recipe_path}: the model's family is not 'reader'")
    alphabet = "".join(Alphabet(config.alphabet).characters)
    repository = inputs.open_repository(REPOSITORY)
    blob_ids = inputs.apply_limit(list(repository.list_blobs(CORPUS_PATH_PATTERN).values()))
    corpus = "\n".join(
        run
        for content in repository.read_blobs(blob_ids)
        for run in re.findall(CHINESE_RUN_PATTERN, content.decode())
    )
    texts = {
        "corpus": corpus,
        "alphabet": alphabet,
        "unknown-characters": sample_unknown_characters(alphabet),
    }
    for name, text in texts.items():
        (output_directory / f"{name}.txt").write_text(text, encoding="utf-8")


def sample_unknown_characters(alphabet: str) -> str:
    """Return a fixed sample of the ideographs that `alphabet` lacks, followed by the kana."""
    excluded = set(alphabet + IDEOGRAPH_HOMOGLYPHS)
    ideographs, kana = (
        [character for character in map(chr, code_points) if character not in excluded]
        for code_points in (IDEOGRAPH_CODE_POINTS, KANA_CODE_POINTS)
    )
    return "".join(random.Random(0).sample(ideographs, UNKNOWN_IDEOGRAPH_COUNT) + kana)
