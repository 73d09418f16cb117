"""The prior on whether a horizontal line of Chinese runs from right to left."""

import math
import re

from estampage.results import Direction
from estampage.text import contains_chinese

MAX_PLAQUE_LENGTH = 8  # characters; the first two log odds are negated for a longer row
# Log odds of right to left, on the scale of `Recognition.score`:
TRADITIONAL_LOG_ODDS = 1.0
NEUTRAL_LOG_ODDS = 0.5  # if every character is the same in both scripts
LOG_ODDS_PER_SIMPLIFIED_CHARACTER = -2.0
# The first byte of each encoding's second level, which has the rare characters:
GB2312_RARE_PREFIX = b"\xd8"
BIG5_RARE_PREFIX = b"\xc9"


def compute_right_to_left_log_odds(text: str, forced_direction: Direction | None) -> float:
    """Estimate a row's direction from its script and its length.

    Args:
        text: The row's text, as recognized from left to right.
        forced_direction: The direction that the user requires, or None.

    Returns:
        The log odds of right to left. They are infinite if the direction is forced, and always
        negative infinity for text that has no Chinese or has a run of Latin letters or digits.
    """
    if not contains_chinese(text) or re.search("[0-9A-Za-z]{2}", text):
        return -math.inf
    if forced_direction:
        return math.inf if forced_direction == "right-to-left" else -math.inf
    characters = list(filter(contains_chinese, text))
    simplified_count = sum(map(_is_simplified, characters))
    traditional_count = sum(map(_is_traditional, characters))
    if simplified_count > traditional_count:
        return LOG_ODDS_PER_SIMPLIFIED_CHARACTER * (simplified_count - traditional_count)
    log_odds = TRADITIONAL_LOG_ODDS if traditional_count else NEUTRAL_LOG_ODDS
    return log_odds if len(text) <= MAX_PLAQUE_LENGTH else -log_odds


def _is_simplified(character: str) -> bool:
    """Test by the mainland and Taiwan encodings, which load much faster than OpenCC's tables."""
    gb2312, big5 = character.encode("gb2312", "ignore"), character.encode("big5", "ignore")
    return bool(gb2312) and (not big5 or (big5 > BIG5_RARE_PREFIX and gb2312 < GB2312_RARE_PREFIX))


def _is_traditional(character: str) -> bool:
    return bool(character.encode("big5", "ignore")) and not character.encode("gb2312", "ignore")
