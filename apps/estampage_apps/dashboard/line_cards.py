"""A card for one case: its image, its ground truth and predictions, and their differences."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from estampage.evaluation.failures import classify_orientation
from estampage.evaluation.runs.image_cases import Case
from estampage.gardiner import get_gardiner_code
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.imaging.rectification import LineRectifier
from estampage.metrics.text_alignment import Edit, align_text
from estampage.results import UNREADABLE
from estampage_apps.dashboard.drawing import encode_data_url
from estampage_apps.dashboard.markup import build_element, format_count, join_children

CROP_THICKNESS = 72  # pixels, with padding
MAX_CROP_LENGTH = 2000
CROP_PADDING = 0.15  # on each side, in line thicknesses
DEFAULT_COLUMN_LENGTH = 10  # in characters, for a column without text


def get_line_id(label_index: int | None, region_index: int | None) -> str:
    """Return the value of the URL parameter `line` for a label or region; "" for neither."""
    if label_index is not None:
        return f"label-{label_index}"
    return "" if region_index is None else f"region-{region_index}"


def build_line_card(
    cases: Mapping[str, Case],
    image_path: Path | None,
    *footer: object,
    is_page_text: bool = False,
    confusion: str = "",
) -> Markup:
    """Build the card of one line.

    Args:
        cases: The line's case in one or two runs, by row title. The first gives the image.
        image_path: The image file, or None if it is not available.
        *footer: Items that follow the first case's summary.
        is_page_text: Whether only letters and digits are compared, in lower case.
        confusion: A value of `Edit.confusion`, whose occurrences are emphasized.

    Raises:
        EstampageError: The image cannot be read.
    """
    case = next(iter(cases.values()))
    is_column = _is_column(case)
    rows = _build_text_rows(cases, is_page_text, confusion)
    crop = _build_crop(case, image_path, is_column) if image_path else None
    character_count = len(case.truth or case.text or "") or DEFAULT_COLUMN_LENGTH
    items = (build_element("span", item) for item in (*_summarize_case(case), *footer) if item)
    return build_element(
        "article",
        build_element("div", crop, *rows, class_="content"),
        build_element("footer", *items),
        class_="line column" if is_column else "line row",
        style=f"--character-count: {max(character_count, 3)}",
    )


def build_card_list(cards: Iterable[Markup]) -> Markup:
    """Return the container that lays out `cards`."""
    return build_element("div", *cards, class_="lines")


def _is_column(case: Case) -> bool:
    if direction := case.direction or (case.label.direction if case.label else None):
        return direction == "top-to-bottom"
    polygon = case.visible_polygon
    return polygon is not None and classify_orientation(polygon) == "vertical"


def _build_text_rows(cases: Mapping[str, Case], is_page_text: bool, confusion: str) -> list[Markup]:
    """Return the ground truth and each prediction, with their differing characters marked."""
    truth = next(iter(cases.values())).truth
    rows, truth_marks = [], []
    for title, case in cases.items():
        if case.text is None and len(cases) == 1:
            continue
        content: object = case.text
        if case.text is None:
            content = build_element("i", "not detected")
        elif case.text == UNREADABLE:
            content = build_element("i", "not read")
        elif truth is not None and case.error_count is not None:
            truth, text, edits = align_text(truth, case.text, is_page_text=is_page_text)
            truth_marks += [(edit.truth_index, True, edit) for edit in edits if edit.expected]
            marks = [(edit.prediction_index, bool(edit.predicted), edit) for edit in edits]
            content = _mark_characters(text, marks, confusion)
        rows.append(_build_text_row(title, content))
    if truth:
        content = _mark_characters(truth, truth_marks, confusion)
        rows.insert(0, _build_text_row("Truth", content, "truth"))
    return rows


def _build_text_row(title: str, text: object, class_name: str = "prediction") -> Markup:
    content = build_element("span", text, class_=f"text {class_name}")
    return build_element("div", build_element("small", title), content, class_="reading")


def _mark_characters(text: str, marks: Sequence[tuple[int, bool, Edit]], confusion: str) -> Markup:
    """Mark `text` at each (index, has_character, edit). Without a character, mark a gap."""
    parts: list[object] = []
    position = 0
    for index, has_character, edit in sorted(marks, key=lambda mark: mark[0]):
        if index >= position:  # two predictions may have an error on the same character
            stop = index + has_character
            is_selected = edit.confusion == confusion
            mark = build_element("mark", text[index:stop], class_=is_selected and "selected")
            parts += [text[position:index], mark]
            position = stop
    return join_children(*parts, text[position:])


def _summarize_case(case: Case) -> list[object]:
    items: list[object] = []
    if case.failure and not (case.failure == "misread" and case.error_count):
        items.append(build_element("b", case.failure))
    if case.error_count:
        items.append(build_element("b", format_count(case.error_count, "error")))
    if case.confidence is not None:
        items.append(f"confidence {case.confidence:.2f}")
    elif case.score is not None:
        items.append(f"score {case.score:.2f}")
    if code := get_gardiner_code(case.text):  # few systems have a font for hieroglyphs
        items.append(f"{case.label.text} read as {code}" if case.label else code)
    if case.is_label_edited:
        items.append(build_element("i", "label edited since the run"))
    return items


def _build_crop(case: Case, image_path: Path, is_column: bool) -> Markup | None:
    if (polygon := case.visible_polygon) is None:
        return None
    rotation = case.label.rotation if case.label else 0
    rectifier = LineRectifier(polygon, is_column=is_column, rotation=rotation)
    aspect_ratio = (rectifier.aspect_ratio + 2 * CROP_PADDING) / (1 + 2 * CROP_PADDING)
    thickness = min(CROP_THICKNESS, MAX_CROP_LENGTH / aspect_ratio)
    crop = rectifier.rectify_crop(
        _load_cached_image(image_path),
        thickness,
        thickness * aspect_ratio,
        padding=(CROP_PADDING, CROP_PADDING),
    )
    return build_element("img", src=encode_data_url(crop), alt="The line's image")


@lru_cache(maxsize=2)
def _load_cached_image(path: Path) -> RGBImage:
    """Keep only the latest images, since a scan can take hundreds of megabytes."""
    return load_image(path)
