"""Recognition of a page's regions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from msgspec.structs import replace

from estampage.errors import EstampageError
from estampage.imaging.conversion import RGBImage
from estampage.inference.recognition.candidates import Candidate, PageEncoder
from estampage.inference.recognition.direction_prior import compute_right_to_left_log_odds
from estampage.inference.recognition.legibility import find_illegible_regions
from estampage.inference.recognition.main_keywords import extract_main_keywords
from estampage.inference.recognition.non_text import find_ruler_regions, find_show_through
from estampage.inference.recognition.recognizer import Recognition, Recognizer
from estampage.inference.recognition.selection import CandidateSelector, group_by_candidate
from estampage.inference.recognition.thresholds import ReadingThresholds
from estampage.inference.result_builder import SCORE_DECIMALS
from estampage.layout.options import Layout
from estampage.layout.rotation import compute_rotated_order, get_page_rotation
from estampage.results import UNREADABLE, Direction, Level, Region, Result, Rotation

Script = Literal["latin", "chinese", "hieroglyphs", "oracle"]
SCRIPTS: tuple[Script, ...] = get_args(Script)

MIN_RIGHT_TO_LEFT_LOG_ODDS = -3.0  # at or below this prior, a row is not decoded in reverse
POSITION_DECIMALS = 4  # of `Alignment.word_ranges`


class Reader:
    """Finds a page's script and rotation, and reads its regions. Create one with `load_reader`.

    A reader is thread-safe.

    Args:
        name: The value for `Result.reader`.
        recognizers: The recognition models to select from.
        thresholds: The decision thresholds, or None for the fitted ones.
        word_recognizers: The models for word-level regions, if they differ from `recognizers`.
    """

    def __init__(
        self,
        name: str,
        recognizers: Sequence[Recognizer],
        thresholds: ReadingThresholds | None = None,
        word_recognizers: Sequence[Recognizer] = (),
    ) -> None:
        self.name = name
        self.recognizers = recognizers
        self.word_recognizers = word_recognizers or recognizers
        self.thresholds = thresholds or ReadingThresholds()

    @property
    def sources(self) -> list[Path]:
        """The directories or files of the recognition models."""
        recognizers = dict.fromkeys([*self.recognizers, *self.word_recognizers])
        return [recognizer.source for recognizer in recognizers if recognizer.source]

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
        """Recognize the text of every region.

        Args:
            pixels: The result's image, as a uint8 RGB array of shape (height, width, 3).
            result: The regions to read.
            direction: The direction to force on every region, or None to infer it from the text.
            script: The script of every region, or None to infer it.
            layout: The layout by which regions are reordered, or None to infer it.
            keep_regions: Whether to keep every region, in its order. Otherwise, regions that are
                not text are removed, and a rotated or right-to-left page is reordered.

        Returns:
            A copy of `result` with each region's text, confidence, direction and rotation, with
            `reader` and `main_keywords`, and without `hits`.

        Raises:
            EstampageError: If the size of `pixels` differs from the result's, or no recognizer
                reads `script`.
        """
        indices = range(len(result.regions))
        read_regions, non_text = self._read_regions(pixels, result, indices, direction, script)
        regions = [read_regions[index] for index in indices]
        if not keep_regions:
            regions = [regions[index] for index in indices if index not in non_text]
            regions = _reorder_regions(regions, direction, layout)
        return replace(
            result,
            regions=tuple(regions),
            reader=self.name,
            main_keywords=extract_main_keywords(regions),
            hits=None,
        )

    def read_missing_text(
        self,
        pixels: RGBImage,
        result: Result,
        direction: Direction | None = None,
        *,
        script: Script | None = None,
    ) -> Result:
        """Recognize only the regions whose text is None. All regions decide the page's script.

        Args:
            pixels: The result's image, as a uint8 RGB array of shape (height, width, 3).
            result: The regions, some of which may have text.
            direction: The direction to force on those regions, or None to infer it from the text.
            script: The script of those regions, or None to infer it.

        Returns:
            A copy of `result` in which every region has text. The order, the existing text,
            `main_keywords` and `hits` do not change.

        Raises:
            EstampageError: If the size of `pixels` differs from the result's, or no recognizer
                reads `script`.
        """
        indices = [index for index, region in enumerate(result.regions) if region.text is None]
        read_regions, _ = self._read_regions(pixels, result, indices, direction, script)
        regions = tuple(
            read_regions.get(index, region) for index, region in enumerate(result.regions)
        )
        return replace(result, regions=regions, reader=result.reader or self.name)

    def select_recognizers(self, script: Script | None, level: Level = "line") -> list[Recognizer]:
        """Return the recognizers of `level` that read `script`, or all of them if it is None.

        Raises:
            EstampageError: If there is none.
        """
        recognizers = [
            recognizer
            for recognizer in (self.word_recognizers if level == "word" else self.recognizers)
            if script is None
            or (script == "latin" and recognizer.supports_latin)
            or (script == "chinese" and recognizer.supports_chinese)
        ]
        if not recognizers:
            raise EstampageError(f"reader {self.name!r} has no model for script={script!r}")
        return recognizers

    def _read_regions(
        self,
        image: RGBImage,
        result: Result,
        indices: Sequence[int],
        direction: Direction | None,
        script: Script | None,
    ) -> tuple[dict[int, Region], set[int]]:
        """Return the read regions by index, and the indices of those that are not text."""
        if image.shape[:2] != (result.height, result.width):
            raise EstampageError(
                f"reading needs the result's {result.width}x{result.height} image; "
                f"pixels has shape {image.shape}"
            )
        level = result.regions[0].level if result.regions else "line"
        recognizers = self.select_recognizers(script, level)
        if not indices:
            return {}, set()
        encoder = PageEncoder(image, result.regions, direction)
        selector = CandidateSelector(encoder, recognizers, self.thresholds)
        page_candidate = selector.select_page_candidate()
        candidates = selector.select_line_candidates(indices, page_candidate)
        non_text = find_show_through(encoder, candidates, recognizers, self.thresholds)
        non_text |= find_ruler_regions(encoder, candidates, self.thresholds)
        text_candidates = {index: candidates[index] for index in indices if index not in non_text}
        illegible = find_illegible_regions(encoder, text_candidates, self.thresholds)
        regions = _decode_regions(
            encoder, {index: candidates[index] for index in text_candidates.keys() - illegible}
        )
        for index in set(indices) - regions.keys():
            region = _rotate_region(result.regions[index], page_candidate.rotation)
            regions[index] = replace(
                region, text=UNREADABLE, confidence=0.0, direction=direction or region.direction
            )
        return regions, non_text


def _decode_regions(encoder: PageEncoder, candidates: dict[int, Candidate]) -> dict[int, Region]:
    """Decode regions in one batch per candidate. Those of too low a confidence are omitted."""
    regions = {}
    for candidate, indices in group_by_candidate(candidates).items():
        recognitions = candidate.recognizer.decode_lines(encoder.encode_lines(indices, candidate))
        for index, recognition in zip(indices, recognitions, strict=True):
            if recognition.confidence > candidate.recognizer.min_confidence:
                regions[index] = _apply_recognition(encoder, index, candidate, recognition)
    return regions


def _apply_recognition(
    encoder: PageEncoder, index: int, candidate: Candidate, recognition: Recognition
) -> Region:
    """Return the region with its text, direction and scores. A row may be decoded in reverse."""
    region = _rotate_region(encoder.regions[index], candidate.rotation)
    direction = region.direction  # a single character keeps the direction of its page
    if len(recognition.text) > 1 and encoder.is_column(index, candidate):
        direction = "top-to-bottom"
    elif len(recognition.text) > 1:
        direction = "left-to-right"
        log_odds = compute_right_to_left_log_odds(recognition.text, encoder.direction)
        if log_odds > MIN_RIGHT_TO_LEFT_LOG_ODDS:
            lines = encoder.encode_lines([index], candidate)
            (reverse,) = candidate.recognizer.decode_lines(lines, right_to_left=True)
            if reverse.score + log_odds > recognition.score:
                direction, recognition = "right-to-left", reverse
    if encoder.direction and candidate.rotation in (0, 180):
        direction = encoder.direction
    region = replace(
        region,
        text=recognition.text,
        confidence=round(recognition.confidence, SCORE_DECIMALS),
        direction=direction,
        alignment=None,
        character_scores=None,
    )
    if recognition.character_confidences:
        region = region.attach_character_scores(
            recognition.character_confidences, recognition.alternatives
        )
    is_same_axis = (direction == "top-to-bottom") == encoder.is_column(index, candidate)
    if recognition.word_ranges and is_same_axis:
        rounded_ranges = np.round(recognition.word_ranges, POSITION_DECIMALS).tolist()
        region = region.attach_alignment(tuple(map(tuple, rounded_ranges)))
    return region


def _rotate_region(region: Region, rotation: Rotation) -> Region:
    """Set the region's rotation. An odd number of quarter turns swaps rows and columns."""
    direction = region.direction
    if (rotation - region.rotation) % 180:
        direction = "left-to-right" if direction == "top-to-bottom" else "top-to-bottom"
    return replace(region, rotation=rotation, direction=direction)


def _reorder_regions(
    regions: list[Region], direction: Direction | None, layout: Layout | None
) -> list[Region]:
    """Order the regions again if reading has shown that the page is rotated or right to left."""
    rotation = get_page_rotation(regions)
    if not direction and {region.direction for region in regions} == {"right-to-left"}:
        direction = "right-to-left"
    elif not rotation:
        return regions
    elif rotation != 180:  # a forced direction applies to the image's axes
        direction = None
    return [regions[index] for index in compute_rotated_order(regions, direction, layout)]
