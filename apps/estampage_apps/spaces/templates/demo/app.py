"""Entry point of the demo's Gradio Space."""

import os
from pathlib import Path

import spaces

from estampage_apps.demo.app import serve_demo

SPACE_DIRECTORY = Path(__file__).parent
EXAMPLES_DIRECTORY = SPACE_DIRECTORY / "examples"


@spaces.GPU
def qualify_for_zero_gpu() -> None:
    """Do nothing: ZeroGPU requires one such function, but the models run on the CPU, quota-free."""


os.chdir(SPACE_DIRECTORY)  # a model's path is its display name, so the path must be relative
serve_demo(
    [str(model_directory) for model_directory in Path("models").glob("*")],
    device="cpu",
    examples_directory=EXAMPLES_DIRECTORY if EXAMPLES_DIRECTORY.exists() else None,
    host=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"),
)
