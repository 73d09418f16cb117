import re
import subprocess
import sys

import pytest

from estampage.cli import main


def test_help_lists_builtin_and_registered_commands(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert re.findall(r"^    (\w+)", capsys.readouterr().out, re.MULTILINE) == [
        "ablate",
        "dashboard",
        "demo",
        "detect",
        "evaluate",
        "export",
        "fill",
        "label",
        "publish",
        "search",
        "synthesize",
        "train",
    ]


@pytest.mark.parametrize(
    ("arguments", "deferred_modules"),
    [
        (["--help"], {"torch", "gradio", "streamlit", "pandas", "huggingface_hub"}),
        (["detect", "--help"], {"estampage_apps"}),
    ],
)
def test_argument_parsing_defers_imports(arguments, deferred_modules):
    program = (
        "import atexit, sys; from estampage.cli import main; "
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    process = subprocess.run(
        [sys.executable, "-c", program, *arguments], check=True, capture_output=True, text=True
    )
    imported_modules = set(process.stderr.split())
    assert "estampage.cli" in imported_modules
    assert not imported_modules & deferred_modules
