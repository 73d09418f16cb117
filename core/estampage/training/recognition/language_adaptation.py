"""Adaptation of a character n-gram model to a small amount of new text."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from estampage.models.recognition.language_model import (
    COST_UNITS_PER_NAT,
    WORD_BOUNDARY,
    LanguageModel,
    NgramTable,
)
from estampage.text import fold_characters

PRIOR_COUNT_PER_CHARACTER = 4.0  # the old model's weight, for each distinct successor of a context


def adapt_language_model(model: LanguageModel, texts: Sequence[str]) -> LanguageModel:
    """Return `model` interpolated with the n-gram frequencies of `texts`.

    As in Witten-Bell smoothing, the new frequencies of a context weigh more the more often it
    occurs, and the fewer distinct characters follow it. Shorter contexts are adapted first, so a
    longer one that `texts` lack adapts through its backoff.
    """
    adapted = _merge_shards(model)
    padded_texts = [
        f"{WORD_BOUNDARY}{''.join(fold_characters(text))}{WORD_BOUNDARY}" for text in texts
    ]
    for context_length in range(model.order):
        successors: dict[str, Counter[str]] = defaultdict(Counter)
        for text in padded_texts:
            for index in range(max(1, context_length), len(text)):
                successors[text[index - context_length : index]][text[index]] += 1
        _interpolate_contexts(adapted, successors)
    return adapted


def _interpolate_contexts(model: LanguageModel, successors: dict[str, Counter[str]]) -> None:
    """Mix the counts of contexts of one length into `model`, in place."""
    new_costs, penalties = {}, {}
    for context, counts in successors.items():
        prior_count = PRIOR_COUNT_PER_CHARACTER * len(counts)
        total_count = prior_count + counts.total()
        penalties[context] = _to_cost_units(prior_count / total_count)
        for character, count in counts.items():
            old_count = prior_count * math.exp(-model.compute_cost(context, character))
            new_costs[context + character] = _to_cost_units((old_count + count) / total_count)
    for ngram in model.costs:
        model.costs[ngram] += penalties.get(ngram[:-1], 0)
    model.costs.update(new_costs)
    for context, penalty in penalties.items():
        model.backoffs[context] = model.backoffs.get(context, 0) + penalty


def _merge_shards(model: LanguageModel) -> LanguageModel:
    """Return a copy of `model` in a single table."""
    merged = LanguageModel(dict(model.costs), dict(model.backoffs), order=model.order)
    for shard in model.shards.values():
        table = msgspec.msgpack.decode(shard, type=NgramTable)
        merged.costs.update(table.costs)
        merged.backoffs.update(table.backoffs)
    return merged


def _to_cost_units(probability: float) -> int:
    return round(-math.log(probability) * COST_UNITS_PER_NAT)
