"""Random sampling of values, sequence items and colors."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.synthesis.arrays import Color


def sample_choice[Item](rng: Generator, choices: Sequence[Item]) -> Item:
    """Return an item of `choices`, sampled uniformly.

    This is much faster than `rng.choice`, which copies `choices` into an array.
    """
    return choices[int(rng.integers(len(choices)))]


def sample_skewed_choice[Item](rng: Generator, choices: Sequence[Item]) -> Item:
    """Return an item of `choices`, favoring low indices: half come from the first quarter."""
    return choices[int(len(choices) * rng.random() ** 2)]


def sample_weighted_index(rng: Generator, cumulative_weights: NDArray[np.floating]) -> int:
    """Sample an index with a probability proportional to its weight.

    Args:
        rng: Random number generator.
        cumulative_weights: Cumulative sum of non-negative weights, of shape (count,).

    Returns:
        An index in `range(count)`.
    """
    return int(cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1]))


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    """Return a value between the positive bounds `low` and `high` whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sample_color(rng: Generator, *palette: tuple[int, int, int]) -> Color:
    """Return one of the RGB colors in `palette`, with its brightness and channels jittered."""
    color = rng.choice(palette) * rng.uniform(0.8, 1.12) + rng.normal(0, 5, 3)
    return np.asarray(color.clip(0, 255), np.float32)
