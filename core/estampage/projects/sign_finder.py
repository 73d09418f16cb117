"""Search for a sign by its shape, in a project or a directory of result files."""

import heapq
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from estampage.errors import EstampageError, ImageError
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.inference.signs.classifier import SignClassifier, load_sign_classifier
from estampage.models.registry import SIGN_MODELS
from estampage.projects.records import StoredResult, UnknownImageError
from estampage.projects.sources import ResultSource, open_source
from estampage.results import Points, Region, SignScript
from estampage.search.hits import SearchHit

DEFAULT_LIMIT = 48
MIN_SIMILARITY = 0.4


@dataclass(frozen=True)
class _EmbeddedPage:
    version: str
    stored: StoredResult
    embeddings: dict[Points, NDArray[np.float32]]  # by polygon


class SignFinder:
    """Ranks a collection's character regions by the similarity of their embeddings to a query's.

    It is thread-safe. A region is embedded by the first search that needs it.

    Args:
        source: A project or its directory, or a directory of result files with their images.

    Example:
        >>> sign = result.regions[0]
        >>> for hit in SignFinder("plates").find_similar(estampage.load_image("a.jpg"), sign):
        ...     print(hit.image, hit.regions[0], hit.score)
    """

    def __init__(self, source: ResultSource) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._pages: dict[SignScript, dict[str, _EmbeddedPage]] = {}

    def find_similar(
        self, image: RGBImage, region: Region, *, limit: int = DEFAULT_LIMIT
    ) -> list[SearchHit]:
        """Return the most similar regions first. Pages whose image is unreadable are skipped.

        Args:
            image: The query's image, which need not be in the collection.
            region: The query, of any script. A hieroglyph is compared by the hieroglyph model's
                embedding, and every other character by the oracle bone model's.
            limit: The maximum number of hits. Their `score` is the cosine similarity.

        Raises:
            EstampageError: If `region` is not a character, or the collection cannot be opened.
        """
        if region.level != "character":
            raise EstampageError(f"region.level is {region.level!r}; expected 'character'")
        script: SignScript = "hieroglyphs" if region.code else "oracle"
        (query,) = _get_classifier(script).classify_signs(image, [region.points])
        with self._lock:
            pages = self._update_pages(script)
        matches = (
            (float(embedding @ query.embedding), page.stored, index)
            for page in pages
            for index, other in enumerate(page.stored.result.regions)
            if (embedding := page.embeddings.get(other.polygon)) is not None
        )
        best_matches = heapq.nlargest(limit, matches, key=lambda match: match[0])
        return [_build_hit(*match) for match in best_matches if match[0] >= MIN_SIMILARITY]

    def _update_pages(self, script: SignScript) -> list[_EmbeddedPage]:
        old_pages, pages = self._pages.get(script, {}), {}
        with open_source(self._source) as store:
            for key, version in store.list_versions().items():
                old_page = old_pages.get(key)
                if old_page and old_page.version == version:
                    pages[key] = old_page
                    continue
                with suppress(UnknownImageError, ImageError):
                    if stored := store.get_stored_result(key):
                        known = old_page.embeddings if old_page else {}
                        embeddings = _embed_characters(stored, script, known)
                        pages[key] = _EmbeddedPage(version, stored, embeddings)
        self._pages[script] = pages
        return list(pages.values())


def _embed_characters(
    stored: StoredResult, script: SignScript, known: dict[Points, NDArray[np.float32]]
) -> dict[Points, NDArray[np.float32]]:
    """Return an embedding per character region. The image is decoded only for those not `known`."""
    regions = [region for region in stored.result.regions if region.level == "character"]
    embeddings = {
        region.polygon: known[region.polygon] for region in regions if region.polygon in known
    }
    new_regions = [region for region in regions if region.polygon not in known]
    if new_regions and stored.image_path:
        polygons = [region.points for region in new_regions]
        predictions = _get_classifier(script).classify_signs(
            load_image(stored.image_path), polygons
        )
        for region, prediction in zip(new_regions, predictions, strict=True):
            embeddings[region.polygon] = prediction.embedding
    return embeddings


@cache
def _get_classifier(script: SignScript) -> SignClassifier:
    return load_sign_classifier(SIGN_MODELS[script], "cpu")


def _build_hit(similarity: float, stored: StoredResult, index: int) -> SearchHit:
    region = stored.result.regions[index]
    return SearchHit(
        key=stored.key,
        image=stored.result.image,
        accession=stored.result.accession,
        score=round(min(similarity, 1), 3),
        is_exact=False,
        text=region.text or "",
        before="",
        after="",
        regions=(index,),
        polygons=(region.polygon,),
    )
