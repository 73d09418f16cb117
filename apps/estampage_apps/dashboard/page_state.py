"""A page's URL parameters and the controls that edit them. The URL is the only state of a view.

A control is an HTML input. `navigation.js` writes its value to the URL, adds `changed=NAME` and
reruns the script. With `changed`, a parameter that no longer applies is dropped; without it, that
is reported. After the run, the address bar gets the complete URL, in which defaults are explicit.
"""

import math
import uuid
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlencode

from markupsafe import Markup

from estampage_apps.dashboard.markup import build_element, build_link, build_url

CHANGED_PARAMETER = "changed"
SLIDER_STEP = 0.01


class PageState:
    """Resolves the requested parameters one by one, and collects their controls.

    Args:
        page: The page's URL path.
        query: The requested values of each parameter.

    Attributes:
        requested: The last requested value of each parameter.
        changed_names: The controls that the user changed since the last complete URL.
        parameters: The values that the view uses.
        controls: The controls that have not been rendered.
    """

    def __init__(self, page: str, query: Mapping[str, Sequence[str]]) -> None:
        self.page = page
        self._requested_query = urlencode(query, doseq=True)
        self.requested = {name: values[-1] for name, values in query.items() if values[-1]}
        self.requested.pop(CHANGED_PARAMETER, None)
        self.changed_names = set(query.get(CHANGED_PARAMETER, ()))
        self.parameters: dict[str, str] = {}
        self.controls: list[Markup] = []

    def resolve(self, name: str, options: Collection[str], default: str = "") -> str:
        """Return parameter `name` if it is in `options`, else `default`. It gets no control."""
        requested_value = self.requested.get(name, "")
        value = requested_value if requested_value in options else default
        if value:
            self.parameters[name] = value
        return value

    def is_changed(self, *names: str) -> bool:
        """Return whether a control changed one of `names`, or its requested value was replaced."""
        return any(
            name in self.changed_names
            or (name in self.requested and self.requested[name] != self.parameters.get(name))
            for name in names
        )

    def add_dropdown(
        self, name: str, title: str, options: Collection[str], default: str = "", empty: str = "Any"
    ) -> str:
        """Resolve `name` and add a dropdown.

        Args:
            name: The URL parameter.
            title: The control's label.
            options: The values, or a mapping from them to their titles.
            default: The value if none of `options` is requested. With "", the value is optional.
            empty: The title of the value "".
        """
        value = self.resolve(name, options, default)
        titles = ({} if default else {"": empty}) | _get_titles(options)
        items = [
            build_element("option", text, value=option, selected=option == value)
            for option, text in titles.items()
        ]
        self._add_control(title, build_element("select", *items, name=name, aria_label=title))
        return value

    def add_radio_buttons(self, name: str, title: str, options: Collection[str]) -> str:
        """Resolve `name` and add a button for each of `options`. The first is the default."""
        value = self.resolve(name, options, next(iter(options)))
        buttons = [
            build_element(
                "label",
                build_element(
                    "input", type="radio", name=name, value=option, checked=option == value
                ),
                text,
            )
            for option, text in _get_titles(options).items()
        ]
        group = build_element(
            "span", *buttons, class_="segments", role="radiogroup", aria_label=title
        )
        self._add_control(title, group)
        return value

    def add_checkbox(self, name: str, title: str) -> bool:
        """Add a checkbox, and return whether parameter `name` is "true"."""
        is_checked = bool(self.resolve(name, ["true"]))
        checkbox = build_element(
            "input", type="checkbox", name=name, value="true", checked=is_checked
        )
        self.controls.append(
            build_element("label", build_element("span", checkbox, title), class_="control")
        )
        return is_checked

    def add_slider(self, name: str, title: str, minimum: float, default: float) -> float:
        """Resolve `name` as a number from `minimum` to 1, and add a slider."""
        try:
            value = float(self.requested.get(name, default))
        except ValueError:
            value = math.nan
        if not minimum <= value <= 1:
            value = default
        elif value == default:
            self.requested.pop(name, None)
        else:
            self.requested[name] = self.parameters[name] = f"{value:g}"
        bounds = {"min": f"{minimum:g}", "max": "1", "step": str(SLIDER_STEP)}
        slider = build_element(
            "input", type="range", name=name, aria_label=title, **bounds, value=f"{value:g}"
        )
        self._add_control(
            title, build_element("span", slider, build_element("output", f"{value:g}"))
        )
        return value

    def paginate(self, item_count: int, page_size: int) -> tuple[slice, Markup]:
        """Resolve `page`, last of all parameters. Return its items' slice, and links to others."""
        page_count = max(1, math.ceil(item_count / page_size))
        if self.changed_names or self.requested.get("page") == "1":
            self.requested.pop("page", None)
        number = int(self.resolve("page", list(map(str, range(2, page_count + 1)))) or 1)

        def build_page_link(target: int, text: str) -> Markup | None:
            if target == number or not 1 <= target <= page_count:
                return None
            return build_link(self.page, self.parameters | {"page": str(target)}, text)

        links = (
            build_page_link(1, "First"),
            build_page_link(number - 1, "Previous"),
            build_element("span", f"Page {number} of {page_count}") if page_count > 1 else None,
            build_page_link(number + 1, "Next"),
            build_page_link(page_count, "Last"),
        )
        pagination = build_element("nav", *links, class_="pagination")
        return slice(page_size * (number - 1), page_size * number), pagination

    def build_query(self, **changes: str) -> dict[str, str]:
        """Return the parameters of this view's first page, with `changes`. "" removes one."""
        query = self.parameters | {"page": ""} | changes
        return {name: value for name, value in query.items() if value}

    def describe_rejected_parameters(self) -> list[str]:
        """Return a message for each requested value that the view does not use."""
        if self.changed_names:
            return []
        return [
            f"The URL's {name}={value!r} is not available on this page. "
            + (f"Showing {used!r} instead." if used else "It is ignored.")
            for name, value in self.requested.items()
            if (used := self.parameters.get(name)) != value
        ]

    def build_marker(self, *, is_rendered: bool) -> Markup:
        """Return the element that tells `navigation.js` the view's complete URL.

        A URL with an error is left as it is, so that it reopens with the same message.
        """
        is_valid = is_rendered and not self.describe_rejected_parameters()
        return build_element(
            "span",
            id="rendered-view",
            data_render_id=uuid.uuid4().hex,
            data_page=self.page,
            data_requested_query=self._requested_query,
            data_url=is_valid and build_url(self.page, self.parameters),
        )

    def _add_control(self, title: str, control: Markup) -> None:
        self.controls.append(
            build_element("div", build_element("small", title), control, class_="control")
        )


def _get_titles(options: Collection[str]) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {option: option for option in options}
