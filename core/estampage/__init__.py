"""Estampage: text detection and recognition for heritage objects.

Example:
    >>> import estampage
    >>> result = estampage.load("dra-net", read=True).detect("stele.jpg")
    >>> lines = [region.text for region in result.regions]
"""

from estampage.errors import EstampageError, ImageError
from estampage.formats.export import export
from estampage.formats.keyword_list import read_keywords
from estampage.formats.overlay import draw_overlay
from estampage.formats.result_json import read_result
from estampage.imaging.loading import load_image
from estampage.inference.detector import Detector, load
from estampage.inference.reader_loading import load_reader
from estampage.keywords import Keywords
from estampage.models.registry import shipped_models
from estampage.results import UNREADABLE, Hit, Region, Result

__all__ = [
    "UNREADABLE",
    "Detector",
    "EstampageError",
    "Hit",
    "ImageError",
    "Keywords",
    "Region",
    "Result",
    "draw_overlay",
    "export",
    "load",
    "load_image",
    "load_reader",
    "read_keywords",
    "read_result",
    "shipped_models",
]
