"""A character n-gram language model with backoff. Callers fold case and character variants."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from estampage.errors import EstampageError
from estampage.files import write_atomically

LANGUAGE_FILE = "language.msgpack"
WORD_BOUNDARY = " "  # also marks the start and the end of a line
COST_UNITS_PER_NAT = 8  # costs are quantized so that each takes one byte
DISCOUNT = 0.8
UNSEEN_VOCABULARY_SIZE = 10_000  # unseen characters are uniform over this many
SHARD_KEY_LENGTH = 2  # characters


class NgramTable(msgspec.Struct, frozen=True):
    """Quantized negative log probabilities, in units of 1 / `COST_UNITS_PER_NAT` nats.

    Attributes:
        costs: For each n-gram, the cost of its last character given the preceding ones.
        backoffs: For each context, the cost of backing off to a context one character shorter.
    """

    costs: dict[str, int] = {}
    backoffs: dict[str, int] = {}


class LanguageModel(NgramTable, frozen=True, kw_only=True, dict=True):
    """An `NgramTable` that may be split into shards, which are decoded on first use.

    Attributes:
        order: The length of the longest n-grams.
        shards: Encoded tables by the last `SHARD_KEY_LENGTH` characters of their contexts. A
            context without a shard is looked up in `costs` and `backoffs`.
    """

    order: int
    shards: dict[str, msgspec.Raw] = {}

    def compute_cost(self, context: str, character: str) -> float:
        """Return -log P(`character` | `context`), in nats.

        Args:
            context: The preceding text. Only its last `order - 1` characters count.
            character: The next character.
        """
        context = context[max(0, len(context) - self.order + 1) :]
        backoff_cost = 0
        table = self._load_table(context[-SHARD_KEY_LENGTH:])
        while (ngram_cost := table.costs.get(context + character)) is None:
            backoff_cost += table.backoffs.get(context, 0)
            if not context:
                return backoff_cost / COST_UNITS_PER_NAT + math.log(UNSEEN_VOCABULARY_SIZE)
            context = context[1:]
            if len(context) < SHARD_KEY_LENGTH:
                table = self._load_table(context)
        return (backoff_cost + ngram_cost) / COST_UNITS_PER_NAT

    @cached_property
    def _decoded_shards(self) -> dict[str, NgramTable]:
        return {}

    def _load_table(self, key: str) -> NgramTable:
        if table := self._decoded_shards.get(key):
            return table
        if key not in self.shards:
            return self
        try:
            table = msgspec.msgpack.decode(self.shards[key], type=NgramTable)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise EstampageError(f"{LANGUAGE_FILE}: shard {key!r} is damaged: {error}") from error
        self._decoded_shards[key] = table
        return table


def fit_language_model(
    weighted_texts: Iterable[tuple[str, float]], order: int, max_ngram_count: int
) -> LanguageModel:
    """Estimate a language model by interpolated absolute discounting.

    Args:
        weighted_texts: Pairs of a text and the weight that each of its n-grams counts with.
        order: The length of the longest n-grams.
        max_ngram_count: The number of n-grams to keep at most, the most frequent first.
    """
    counts_by_length = _count_ngrams(weighted_texts, order)
    sorted_counts = sorted(count for counts in counts_by_length for count in counts.values())
    min_count = 1.0
    if len(sorted_counts) > max_ngram_count:
        min_count = max(min_count, sorted_counts[-max_ngram_count] + 1e-6)
    model = LanguageModel(order=order)
    for counts in counts_by_length:
        _add_ngrams(model, counts, min_count)
    return model


def write_language_model(directory: Path, model: LanguageModel) -> None:
    """Write `model` into the model directory `directory`, in shards so that it loads quickly."""
    tables: dict[str, NgramTable] = defaultdict(NgramTable)
    for ngram, cost in model.costs.items():
        tables[ngram[:-1][-SHARD_KEY_LENGTH:]].costs[ngram] = cost
    for context, cost in model.backoffs.items():
        tables[context[-SHARD_KEY_LENGTH:]].backoffs[context] = cost
    shards = {key: msgspec.Raw(msgspec.msgpack.encode(table)) for key, table in tables.items()}
    sharded_model = LanguageModel(order=model.order, shards=model.shards | shards)
    write_atomically(directory / LANGUAGE_FILE, msgspec.msgpack.encode(sharded_model))


def read_language_model(directory: Path) -> LanguageModel:
    """Read a recognizer's language model.

    Args:
        directory: The model directory.

    Raises:
        EstampageError: If the file is missing or damaged.
    """
    path = directory / LANGUAGE_FILE
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=LanguageModel)
    except (OSError, msgspec.DecodeError) as error:
        raise EstampageError(f"{path}: {error}") from error


def _count_ngrams(
    weighted_texts: Iterable[tuple[str, float]], order: int
) -> list[dict[str, float]]:
    """Return the weighted counts of the n-grams of each length from 1 to `order`."""
    counts_by_length: list[dict[str, float]] = [defaultdict(float) for _ in range(order)]
    for text, weight in weighted_texts:
        text = WORD_BOUNDARY + text + WORD_BOUNDARY
        for length, counts in enumerate(counts_by_length, 1):
            first_start = 1 if length == 1 else 0  # the leading boundary is never predicted
            for start in range(first_start, len(text) - length + 1):
                counts[text[start : start + length]] += weight
    return counts_by_length


def _add_ngrams(model: LanguageModel, counts: dict[str, float], min_count: float) -> None:
    """Add the n-grams of one length to a model that already has all shorter ones."""
    context_totals: dict[str, float] = defaultdict(float)
    discounted_totals: dict[str, float] = defaultdict(float)
    for ngram, count in counts.items():
        context_totals[ngram[:-1]] += count
        if count >= min_count:
            discounted_totals[ngram[:-1]] += count - DISCOUNT
    backoff_weights = {
        context: 1 - discounted_totals[context] / total
        for context, total in context_totals.items()
        if context in discounted_totals
    }
    for ngram, count in counts.items():
        if count >= min_count:
            context, character = ngram[:-1], ngram[-1]
            probability = (count - DISCOUNT) / context_totals[context]
            if context:
                shorter_probability = math.exp(-model.compute_cost(context[1:], character))
                probability += backoff_weights[context] * shorter_probability
            model.costs[ngram] = _quantize_cost(probability)
    for context, weight in backoff_weights.items():
        model.backoffs[context] = _quantize_cost(weight)


def _quantize_cost(probability: float) -> int:
    return round(-math.log(probability) * COST_UNITS_PER_NAT)
