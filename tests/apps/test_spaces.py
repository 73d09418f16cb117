"""Each built Space starts from its directory, with only the packages in its requirements."""

import json
import os
import re
import shutil
import sys
from dataclasses import replace
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect

from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.formats.coco import write_coco
from estampage.resources import CHECKPOINTS_DIRECTORY

OPEN_LICENSE = "CC BY 4.0; The museum"
OPEN_IMAGE_NAME = "5.png"


@pytest.fixture(scope="module")
def build_directory(bars_labels_path, tmp_path_factory):
    """Both Spaces, with a custom model and a dataset in which one image is openly licensed."""
    root = tmp_path_factory.mktemp("spaces")
    labels_path = shutil.copytree(bars_labels_path.parent, root / "data/bars") / "labels.json"
    images = [
        replace(
            image, license=OPEN_LICENSE if image.path.name == OPEN_IMAGE_NAME else "none stated"
        )
        for image in read_labels(labels_path)
    ]
    write_coco(labels_path, images, "line")
    predictions = [replace(image, labels=image.labels[:1]) for image in images]
    write_coco(root / "half.json", predictions, "line")
    evaluate_options = (f"--predictions={root}/half.json", f"--store={root}/runs")
    assert main(["evaluate", str(labels_path), *evaluate_options]) == 0

    # An image that is not published must not be opened either.
    restricted_image = next(image for image in images if image.license != OPEN_LICENSE)
    restricted_image.path.write_text("corrupt")
    model_directory = shutil.copytree(CHECKPOINTS_DIRECTORY / "dbnet", root / "custom")
    repositories = ("--to=museum/steles", "--demo=museum/demo", "--dashboard=museum/scores")
    options = (f"--data={root}/data", f"--runs={root}/runs", f"--out={root}/built")
    assert main(["publish", str(model_directory), *repositories, *options]) == 0
    return root / "built"


def link_packages(requirements, site_packages, visited):
    """Symlink from this environment the packages that pip would install for `requirements`."""
    for requirement in requirements:
        key = (requirement.name, *requirement.extras)
        if key in visited:
            continue
        visited.add(key)
        package = distribution(requirement.name)
        for top_level_name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site_packages / top_level_name).exists():
                (site_packages / top_level_name).symlink_to(package.locate_file(top_level_name))
        environments = [{"extra": extra} for extra in ("", *requirement.extras)]
        dependencies = [
            dependency
            for dependency in map(Requirement, package.requires or ())
            if not dependency.marker or any(map(dependency.marker.evaluate, environments))
        ]
        link_packages(dependencies, site_packages, visited)


@pytest.fixture
def launch_space(launch_server, tmp_path):
    def launch_in_clean_environment(space_directory, script_name, port_variable):
        site_packages = tmp_path / "site-packages"
        site_packages.mkdir()
        requirement_lines = (space_directory / "requirements.txt").read_text().splitlines()
        link_packages(map(Requirement, requirement_lines), site_packages, visited=set())
        assert not (site_packages / "torch").exists()
        environment = {
            "PYTHONPATH": str(site_packages),
            "HOME": str(tmp_path),
            "TMPDIR": str(tmp_path),
            "PATH": os.defpath,
        }
        return launch_server(
            lambda port: {
                "args": [sys.executable, "-uS", script_name],
                "cwd": space_directory,
                "env": environment | {port_variable: str(port)},
            }
        )

    return launch_in_clean_environment


@pytest.mark.parametrize("space_name", ["demo", "dashboard"])
def test_space_includes_and_credits_only_open_images(build_directory, space_name):
    space_directory = build_directory / space_name
    assert [path.name for path in space_directory.rglob("?.png")] == [OPEN_IMAGE_NAME]
    assert OPEN_LICENSE in (space_directory / "README.md").read_text()


def test_demo_space_runs_custom_model_on_open_example(build_directory, launch_space, browser):
    with (
        launch_space(build_directory / "demo", "app.py", "GRADIO_SERVER_PORT") as url,
        browser.new_page() as page,
    ):
        page.goto(url)
        page.get_by_alt_text(OPEN_IMAGE_NAME).click()
        expect(page.locator("#heading")).to_contain_text(OPEN_LICENSE)
        expect(page.locator(".pane h3")).to_have_text(["models/steles", "dra-net"])


def test_dashboard_space_draws_failures_only_on_open_images(build_directory, launch_space, browser):
    space_directory = build_directory / "dashboard"
    dockerfile = (space_directory / "Dockerfile").read_text()
    _, script_name = json.loads(re.search("CMD (.*)", dockerfile)[1])
    with launch_space(space_directory, script_name, "PORT") as url, browser.new_page() as page:
        page.goto(f"{url}/failures?set=bars/labels&model=half")
        expect(page.locator(".gallery a")).to_have_count(8)
        expect(page.locator(".gallery img")).to_have_count(1)
        expect(page.locator(".gallery a").first).to_contain_text(OPEN_LICENSE)
        page.get_by_role("link", name="Reading").click()
        page.get_by_role("link", name="the synthetic samples").click()
        expect(page.locator(".line img").first).to_be_visible()
