import pytest

from estampage.cli import main


@pytest.fixture(scope="session")
def run_detect():
    """Run `estampage detect` on the CPU, in this process. Returns the exit code."""

    def run_detect_command(*arguments):
        return main(["detect", *map(str, arguments), "--device", "cpu"])

    return run_detect_command
