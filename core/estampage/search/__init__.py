"""Search that tolerates recognition errors. `estampage.projects.Searcher` runs it on a collection.

`index` holds the text with the reader's alternatives. `candidates` filters it by edit distance,
`alignment` scores the candidates with the weights of `features`, and `ranking` combines the two.
"""

from estampage.search.hits import SearchHit
from estampage.search.ranking import DEFAULT_LIMIT, DEFAULT_MIN_SCORE
from estampage.search.snippets import render_snippet

__all__ = ["DEFAULT_LIMIT", "DEFAULT_MIN_SCORE", "SearchHit", "render_snippet"]
