"""Installed outside the checkout, the package reads lines with no network and no PyTorch."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest

from estampage import read_result

DETECT_OFFLINE = """
import sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError(f"{event}: {arguments}")

sys.addaudithook(refuse_network)
sys.modules["torch"] = None
import estampage.cli, estampage.resources

assert estampage.resources.CHECKPOINTS_DIRECTORY.is_relative_to(sys.argv[1])
sys.exit(estampage.cli.main(["detect", "stele.jpg", "--out", "results", "--read"]))
"""


def run_python(*arguments, **options):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, **options)


@pytest.fixture
def wheel_path(repository_root, tmp_path):
    """Built through an sdist, and from the committed files only, as a git URL would install."""
    source_directory = repository_root
    if (repository_root / ".git").exists() and shutil.which("git"):
        source_directory = tmp_path / "clone"
        subprocess.run(["git", "clone", "--shared", repository_root, source_directory], check=True)
    run_python("-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source_directory)
    return next((tmp_path / "dist").glob("*.whl"))


def test_installed_package_detects_offline(wheel_path, tmp_path, stele_path):
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run_python("-m", "pip", "install", "--quiet", *offline, "--target", site, wheel_path)
    shutil.copy(stele_path, tmp_path)
    run_python("-c", DETECT_OFFLINE, site, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})

    assert any(region.text for region in read_result(tmp_path / "results" / "stele.json").regions)
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"bin", "estampage", "estampage_apps"}
    assert (site / "estampage_apps/demo/synthetic/stele.jpg").is_file()
    assert (site / "estampage/results/runs/samples-line-test--dra-net/cases.parquet").is_file()


def test_only_one_opencv_build_is_installed():
    assert set(packages_distributions()["cv2"]) == {"opencv-python-headless"}
