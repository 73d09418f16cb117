"""A page object for the demo's comparison view, and the images that its tests upload."""

import pytest
from PIL import Image
from playwright.sync_api import expect

import estampage


class DemoPage:
    """The demo in one browser tab."""

    def __init__(self, page):
        self.page = page
        self.correction_pane = self.get_pane("Your corrections")

    def upload_files(self, *paths):
        self.page.locator("#view-tabs").wait_for()  # the viewer's listeners are attached
        self.page.locator("#upload input[type=file]").set_input_files(paths)

    def get_pane(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def get_outlines(self, title):
        return self.get_pane(title).locator(".outlines polygon")

    def click_button(self, name, container=None):
        (container or self.page).get_by_role("button", name=name, exact=True).click()

    def select_option(self, label, option_name):
        self.page.get_by_label(label, exact=True).click()
        self.page.get_by_role("option", name=option_name).click()

    def wait_until_read(self):
        expect(self.page.locator(".pane").last).to_contain_text("read by")
        expect(self.page.locator("#messages progress")).to_have_count(0)

    def assert_pane_matches_api(self, model, image_path, **load_options):
        """Wait until the pane shows the polygons and the text that `estampage.load` gives."""
        regions = estampage.load(model, **load_options).detect(image_path).regions
        assert regions
        outlines = self.get_outlines(model)
        for region in regions:
            points = " ".join(f"{x},{y}" for x, y in region.polygon)
            expect(outlines.and_(self.page.locator(f'[points="{points}"]'))).to_have_count(1)
        expect(outlines).to_have_count(len(regions))
        texts = [region.text for region in regions if region.text]
        if texts:
            expected_texts = [
                "unreadable" if text == estampage.UNREADABLE else text for text in texts
            ]
            expect(self.get_pane(model).locator("li button")).to_contain_text(expected_texts)

    def drag_mouse(self, pane, start_xy, end_xy):
        """Drag between two points in image coordinates."""
        script = """(svg, points) => points
            .map(([x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()))
            .map(point => [point.x, point.y])"""
        pane.locator("svg").scroll_into_view_if_needed()
        screen_start, screen_end = pane.locator("svg").evaluate(script, [start_xy, end_xy])
        self.page.mouse.move(*screen_start)
        self.page.mouse.down()
        self.page.mouse.move(*screen_end, steps=3)
        self.page.mouse.up()

    def download_result(self, output_directory, format_name, button_name="Download"):
        self.page.get_by_label("Download as").select_option(format_name)
        with self.page.expect_download() as download:
            self.click_button(button_name)
        path = output_directory / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def edit_image_views(self, edit_view):
        """Pass each `ViewRequest` response through `edit_view`, which modifies it in place."""

        def handle_route(route):
            if route.request.post_data_json["type"] != "ViewRequest":
                route.fallback()
                return
            image_view = route.fetch().json()
            edit_view(image_view)
            route.fulfill(json=image_view)

        self.page.route("**/viewer/request", handle_route)


@pytest.fixture(scope="session")
def cached_context(browser):
    """One browser context for all tests, so that Gradio's scripts are fetched and compiled once."""
    with browser.new_context(viewport={"width": 1280, "height": 1100}) as context:
        yield context


@pytest.fixture
def demo_page(cached_context, demo_url):
    """Open the demo as a new visitor. A script error or a request to another host fails."""
    script_errors, request_urls = [], []
    with cached_context.new_page() as page:
        page.on("pageerror", lambda error: script_errors.append(error.stack))
        page.on("request", lambda request: request_urls.append(request.url))
        page.goto(demo_url)
        try:
            yield DemoPage(page)
        finally:
            page.unroute_all(behavior="ignoreErrors")
            page.goto(f"{demo_url}/robots.txt")  # the same origin, without the demo's scripts
            page.evaluate("localStorage.clear()")
    assert script_errors == []
    assert [url for url in request_urls if not url.startswith((demo_url, "blob:", "data:"))] == []


@pytest.fixture(scope="session")
def poem_lines():
    return ["白日依山盡", "長河入海流"]


@pytest.fixture
def poem_path(render_text, poem_lines, tmp_path):
    first_line, second_line = poem_lines
    image, _ = render_text(
        (first_line, 340, 90, "top-to-bottom"), (second_line, 250, 90, "top-to-bottom")
    )
    Image.fromarray(image).save(tmp_path / "poem.png")
    return tmp_path / "poem.png"
