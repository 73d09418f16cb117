"""HTML fragments. Any content that is not `Markup` is escaped, so user text cannot inject HTML."""

from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import urlencode

from markupsafe import Markup, escape

from estampage.evaluation.runs.bootstrap import Estimate
from estampage.evaluation.runs.record import DatasetInfo, Metric

METRIC_TITLES: dict[Metric, str] = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "ap": "AP",
    "ap50": "AP50",
    "cer": "CER",
    "word_accuracy": "Word accuracy",
    "top1": "Top-1 accuracy",
    "top5": "Top-5 accuracy",
}
VOID_TAGS = ("img", "input")


def build_element(tag: str, *children: object, **attributes: str | bool) -> Markup:
    """Build an HTML element.

    Args:
        tag: The tag name.
        *children: The content. None is omitted.
        **attributes: The attributes. A trailing underscore is removed, as in `class_`, and other
            underscores become hyphens. False omits the attribute.

    Returns:
        The element, with its closing tag if it has one.
    """
    attribute_html = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for name, value in attributes.items()
        if value is not False
    )
    closing_tag = "" if tag in VOID_TAGS else f"</{tag}>"
    return Markup(f"<{tag}{attribute_html}>{join_children(*children)}{closing_tag}")


def join_children(*children: object) -> Markup:
    """Concatenate `children`, escaping those that are not `Markup`. None is omitted."""
    return Markup().join(escape(child) for child in children if child is not None)


def build_url(page: str, query: Mapping[str, str]) -> str:
    """Return the relative URL of the page with URL path `page` and the parameters `query`."""
    return f"./{page}?{urlencode(query, safe='/')}".removesuffix("?")


def build_link(
    page: str, query: Mapping[str, str], *children: object, is_current: bool = False
) -> Markup:
    """Return a link around `children` that opens `build_url(page, query)` in the same tab."""
    href = build_url(page, query)
    return build_element("a", *children, href=href, aria_current=is_current and "page")


def build_alert(message: str) -> Markup:
    """Return `message` as an alert. Unlike `st.error`, this does not interpret Markdown."""
    return build_element("p", message, class_="problem", role="alert")


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, which gets an "s" unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def add_note(content: object, note: object) -> Markup:
    """Return `content` with `note` in small type below it, unless `note` is empty."""
    if not note:
        return join_children(content)
    return build_element("span", content, Markup("<br>"), build_element("small", note))


def format_estimate(
    estimate: Estimate, page: str, query: Mapping[str, str], *, signed: bool = False
) -> Markup:
    """Format an estimate as a link, with its confidence interval below it.

    Args:
        estimate: The value and its interval.
        page: The URL path of the link's target.
        query: The query parameters of the link's target.
        signed: Whether positive numbers get a plus sign.

    Returns:
        The content of a table cell.
    """
    number_format = "+z.1f" if signed else ".1f"
    link = build_link(page, query, format(estimate.value, number_format))
    return add_note(link, format_interval(estimate, number_format))


def format_interval(estimate: Estimate, number_format: str = ".1f") -> str:
    """Return the confidence interval of `estimate` as "LOWER to UPPER", or "" if it has none."""
    return " to ".join(format(bound, number_format) for bound in estimate.interval or ())


def format_dataset_title(name: str, dataset: DatasetInfo) -> Markup:
    """Return `name`, with a note if a model made the labels of `dataset`."""
    return add_note(name, "model-labelled" if dataset.is_model_labeled else None)


def build_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """Return a scrollable table of `rows` under `header`. A cell that is None is empty."""
    header_row = build_element("tr", *(build_element("th", cell) for cell in header))
    body_rows = (build_element("tr", *(build_element("td", cell) for cell in row)) for row in rows)
    return build_element("div", build_element("table", header_row, *body_rows), class_="scores")
