"""CTC prefix beam search with a language prior. It also aligns, and takes linear time."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.config import DEFAULT_PRUNING_RATIO
from estampage.models.recognition.frame_candidates import Emissions, FrameCandidates
from estampage.models.recognition.language_prior import Frame, LanguagePrior

BEAM_WIDTH = 6
# Prefixes that end in this many equal classes are recombined, so the beams are not spent on
# variants of text that can no longer affect the prior.
SUFFIX_LENGTH = 8

type _Suffix = tuple[int, ...]
# A linked list from the last character: (previous, class index, peak frame, peak probability).
type _Path = tuple[_Path | None, int, int, float]


@dataclass(frozen=True)
class Hypothesis:
    """A candidate transcription.

    Attributes:
        emissions: The characters and their frames.
        score: The log of the network's probability, summed over alignments, times the prior.
    """

    emissions: Emissions
    score: float


@dataclass(slots=True)
class _Beam:
    """The alignments of one prefix. The probabilities include the prior."""

    suffix: _Suffix
    context: str
    path: _Path | None
    probability: float
    blank_probability: float  # of the alignments that end in a blank


def search_prefix_beams(
    candidates: FrameCandidates,
    prior: LanguagePrior | None = None,
    pruning_ratio: float = DEFAULT_PRUNING_RATIO,
) -> list[Hypothesis]:
    """Find the most probable transcriptions of a line.

    Args:
        candidates: The CTC head's output.
        prior: Scores each character given its context, and the end of the line.
        pruning_ratio: Classes and beams below this fraction of the best one are dropped.

    Returns:
        Between 1 and `BEAM_WIDTH` hypotheses, by descending score.
    """
    beams = [_Beam((), LanguagePrior.initial_context, None, 1.0, 1.0)]
    log_scale = 0.0
    for frame_index, frame in _select_frames(candidates, prior, pruning_ratio):
        if len(frame) == 1 and frame[0][0] == BLANK:
            for beam in beams:
                beam.blank_probability = beam.probability
            continue
        log_scale += math.log(beams[0].probability)
        extended = _extend_beams(beams, frame, frame_index, prior, pruning_ratio)
        beams = _prune_beams(extended, pruning_ratio)
    hypotheses = []
    for beam in beams:
        end_factor = prior.score_class(beam.context, BLANK)[0] if prior else 1.0
        score = log_scale + math.log(beam.probability * end_factor)
        hypotheses.append(Hypothesis(_trace_path(beam.path), score))
    return sorted(hypotheses, key=attrgetter("score"), reverse=True)


def _select_frames(
    candidates: FrameCandidates, prior: LanguagePrior | None, pruning_ratio: float
) -> list[tuple[int, Frame]]:
    """Return the index and the probable classes of each frame, but of a blank run only one."""
    probabilities = candidates.probabilities
    counts = (probabilities >= pruning_ratio * probabilities[:, :1]).sum(axis=1)
    is_blank = (counts == 1) & (candidates.classes[:, 0] == BLANK)
    indices = np.flatnonzero(~(is_blank & np.r_[True, is_blank[:-1]]))
    columns = (array[indices].tolist() for array in (counts, candidates.classes, probabilities))
    frames = []
    for index, count, classes, values in zip(indices.tolist(), *columns, strict=True):
        frame = list(zip(classes[:count], values, strict=False))
        frames.append((index, prior.restrict_frame(frame) if prior and count > 1 else frame))
    return frames


def _extend_beams(
    beams: list[_Beam],
    frame: Frame,
    frame_index: int,
    prior: LanguagePrior | None,
    pruning_ratio: float,
) -> list[_Beam]:
    """Return every continuation of `beams` by one frame, relative to the best of `beams`."""
    scale = beams[0].probability  # dividing by it prevents underflow
    extended = []
    min_probability = pruning_ratio * frame[0][1]
    for beam in beams:
        suffix, context, path = beam.suffix, beam.context, beam.path
        total, blank = beam.probability / scale, beam.blank_probability / scale
        for class_index, class_probability in frame:
            probability = class_probability * total
            if probability < min_probability:
                break
            if class_index == BLANK:
                extended.append(_Beam(suffix, context, path, probability, probability))
                continue
            if path and path[1] == class_index:
                # A repeated class collapses into one character, unless a blank precedes it.
                peak = path[0], class_index, frame_index, class_probability
                peak_path = peak if class_probability > path[3] else path
                repeat_probability = class_probability * (total - blank)
                extended.append(_Beam(suffix, context, peak_path, repeat_probability, 0.0))
                probability = class_probability * blank
            factor, next_context = prior.score_class(context, class_index) if prior else (1.0, "")
            next_suffix = (*suffix[1 - SUFFIX_LENGTH :], class_index)
            next_path = path, class_index, frame_index, class_probability
            extended.append(_Beam(next_suffix, next_context, next_path, probability * factor, 0.0))
    return extended


def _prune_beams(beams: list[_Beam], pruning_ratio: float) -> list[_Beam]:
    """Merge the beams that share a suffix into the most probable one, and keep the best."""
    get_probability = attrgetter("probability")
    merged: dict[_Suffix, _Beam] = {}
    for beam in sorted(beams, key=get_probability, reverse=True):
        best = merged.setdefault(beam.suffix, beam)
        if best is not beam:
            best.probability += beam.probability
            best.blank_probability += beam.blank_probability
    ranked = sorted(merged.values(), key=get_probability, reverse=True)[:BEAM_WIDTH]
    min_probability = pruning_ratio * ranked[0].probability
    return [beam for beam in ranked if beam.probability >= min_probability]


def _trace_path(path: _Path | None) -> Emissions:
    classes, frames = [], []
    while path:
        path, class_index, frame_index, _ = path
        classes.append(class_index)
        frames.append(frame_index)
    return Emissions(np.array(classes[::-1], np.intp), np.array(frames[::-1], np.intp))
