"""Checks for the optional dependency groups that pyproject.toml declares as extras."""

from importlib.util import find_spec
from typing import Literal

from estampage.errors import EstampageError

Extra = Literal["torch", "ray", "peers", "words"]
EXTRA_MODULES: dict[Extra, tuple[str, ...]] = {
    "torch": ("torch", "torchvision", "timm", "accelerate", "onnx", "onnxscript", "spandrel"),
    "ray": ("ray",),
    "peers": ("rapidocr",),
    "words": ("wordfreq",),
}


def is_extra_installed(extra: Extra) -> bool:
    """Return whether every module of `extra` is importable, without importing any."""
    return all(find_spec(module) for module in EXTRA_MODULES[extra])


def require_extra(extra: Extra, feature: str) -> None:
    """Check that an extra is installed before a feature imports it.

    Args:
        extra: The extra's name in pyproject.toml.
        feature: The command, option or setting that needs it, as the error should name it.

    Raises:
        EstampageError: If the extra is missing. The message gives the install commands.
    """
    if not is_extra_installed(extra):
        raise EstampageError(
            f"{feature} needs the {extra!r} extra: in Estampage's source directory, "
            f'run python3 install.py {extra}, or pip install ".[{extra}]"'
        )
