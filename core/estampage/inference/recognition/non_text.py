"""Detection of regions that are not the page's text: show-through and rulers."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np

from estampage.inference.recognition.candidates import Candidate, PageEncoder
from estampage.inference.recognition.recognizer import Recognizer
from estampage.inference.recognition.rulers import has_graduations
from estampage.inference.recognition.thresholds import ReadingThresholds

CONTRAST_THICKNESS = 24  # pixels, of the crop on which contrast is measured
CONTRAST_PERCENTILES = (3, 97)
MAX_FAINT_CONTRAST = 60  # gray levels
MAX_FAINT_CONTRAST_RATIO = 0.5  # of the contrast of the page's best-read line
SAME_INK_CONTRAST_RATIO = 1.5  # of a mirrored line's contrast
MIRROR_SAMPLE_SIZE = 2  # faint lines
RULER_UNIT_PATTERN = r"cm|mm|in(ch(es)?)?"
RULER_DIGIT_SEQUENCES = tuple("".join(map(str, range(0, 101 * step, step))) for step in (1, 10))
# From a region's center to a ruler's ticks, in region thicknesses:
RULER_LABEL_DISTANCE = 3
RULER_TICK_DISTANCE = 0.8
MAX_RULER_FAILURE_COUNT = 3


def find_show_through(
    encoder: PageEncoder,
    candidates: Mapping[int, Candidate],
    recognizers: Sequence[Recognizer],
    thresholds: ReadingThresholds,
) -> set[int]:
    """Find the faint lines that come from the other side of the leaf.

    A few faint lines are read in mirror image. If that reads better, every line that is as faint
    is show-through, unless it reads better unmirrored. Faintness alone removes nothing.

    Args:
        encoder: The page's regions.
        candidates: The selected candidate of each region to judge, by index.
        recognizers: The models with which to read the mirror image.
        thresholds: The decision thresholds.

    Returns:
        The indices of the show-through regions.
    """
    evidence = {index: encoder.compute_evidence([index], candidates[index]) for index in candidates}
    doubtful = [index for index in candidates if evidence[index] < thresholds.max_mirror_evidence]
    if not doubtful:
        return set()
    best_index = max(candidates, key=lambda index: evidence[index] * encoder.lengths[index])
    get_contrast = cache(partial(_measure_contrast, encoder))
    max_contrast = max(MAX_FAINT_CONTRAST, MAX_FAINT_CONTRAST_RATIO * get_contrast(best_index))
    faint = [index for index in doubtful if get_contrast(index) < max_contrast]
    sample = encoder.sort_by_informativeness(faint)[:MIRROR_SAMPLE_SIZE]
    if not sample:
        return set()
    lengths = encoder.lengths[sample]
    margin = thresholds.mirror_margin + thresholds.length_margin / lengths.sum()
    sample_evidence = np.average([evidence[index] for index in sample], weights=lengths)
    # A line of a page in another script may not have been tried with its own model.
    upright_evidence = (encoder.compute_evidence(sample, Candidate(model)) for model in recognizers)
    required_evidence = max(
        max(sample_evidence, *upright_evidence) + margin, thresholds.min_mirror_evidence
    )
    for recognizer in recognizers:
        mirrored = Candidate(recognizer, is_mirrored=True)
        if encoder.compute_evidence(sample, mirrored) > required_evidence:
            max_contrast = SAME_INK_CONTRAST_RATIO * max(map(get_contrast, sample))
            return {
                index
                for index in candidates
                if get_contrast(index) <= max_contrast
                and evidence[index] < encoder.compute_evidence([index], mirrored) + margin
            }
    return set()


def find_ruler_regions(
    encoder: PageEncoder, candidates: Mapping[int, Candidate], thresholds: ReadingThresholds
) -> set[int]:
    """Find the numbers beside a ruler's ticks, and the regions that consist of ticks.

    Args:
        encoder: The page's regions.
        candidates: The selected candidate of each region to judge, by index.
        thresholds: The decision thresholds.

    Returns:
        The indices of those regions.
    """
    max_distances: dict[int, float] = {}
    for index, candidate in candidates.items():
        if _is_ruler_label(encoder.get_preview(index, candidate).text):
            max_distances[index] = RULER_LABEL_DISTANCE
        elif encoder.compute_evidence([index], candidate) < thresholds.confident_evidence:
            max_distances[index] = RULER_TICK_DISTANCE

    def compute_offset(index: int) -> float:
        center = encoder.regions[index].points.mean(axis=0) / encoder.image.shape[1::-1]
        return float(abs(center - 0.5).max())

    # A ruler lies beside the object, so the search runs inward and stops early on other pages.
    ruler_indices: set[int] = set()
    for checked_count, index in enumerate(sorted(max_distances, key=compute_offset, reverse=True)):
        if checked_count >= MAX_RULER_FAILURE_COUNT * (1 + 2 * len(ruler_indices)):
            break
        if has_graduations(encoder.image, encoder.regions[index].points, max_distances[index]):
            ruler_indices.add(index)
    return ruler_indices


def _is_ruler_label(text: str) -> bool:
    """Return whether `text` may number a ruler. An accession number beside one does not."""
    characters = re.sub(rf"{RULER_UNIT_PATTERN}|\W", "", text.lower())
    return len(characters) <= 1 or any(characters in digits for digits in RULER_DIGIT_SEQUENCES)


def _measure_contrast(encoder: PageEncoder, index: int) -> float:
    """Return the difference between a region's darkest and lightest pixels in any channel."""
    length = CONTRAST_THICKNESS * encoder.lengths[index]
    crop = encoder.rectifiers[index].rectify_crop(encoder.image, CONTRAST_THICKNESS, length)
    darkest, lightest = np.percentile(crop, CONTRAST_PERCENTILES, axis=(0, 1))
    return float((lightest - darkest).max())
