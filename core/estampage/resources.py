"""Locations of the data that ships with the package.

A wheel holds the data inside the package; a source checkout holds it in top-level directories.
"""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent

if (_PACKAGE_DIRECTORY / "checkpoints").is_dir() or (_PACKAGE_DIRECTORY / "results").is_dir():
    CHECKPOINTS_DIRECTORY = _PACKAGE_DIRECTORY / "checkpoints"
    RESULTS_DIRECTORY = _PACKAGE_DIRECTORY / "results"
else:
    _REPOSITORY_ROOT = _PACKAGE_DIRECTORY.parents[1]
    CHECKPOINTS_DIRECTORY = _REPOSITORY_ROOT / "checkpoints"
    RESULTS_DIRECTORY = _REPOSITORY_ROOT / "evaluation" / "results"
