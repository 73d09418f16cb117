"""Third-party super-resolution models, such as Real-ESRGAN, loaded through spandrel."""

import re
from pathlib import Path

import huggingface_hub
import safetensors.torch
import spandrel
import torch
from torch import Tensor, nn

from estampage.errors import EstampageError
from estampage.models.download import REPOSITORY_PATTERN, download_from_hub

HUB_SOURCE_PATTERN = re.compile(rf"(?P<repository>{REPOSITORY_PATTERN})(/(?P<file_name>.+))?")
WEIGHT_SUFFIXES = (".safetensors", ".pth")


class PublishedRestorer(nn.Module):
    """Adapts a spandrel model to the input and output layout of `RestorationNetwork`.

    Args:
        descriptor: An RGB-to-RGB model.

    Attributes:
        upscale_factor: The ratio of the output size to the input size.
    """

    def __init__(self, descriptor: spandrel.ImageModelDescriptor) -> None:
        super().__init__()
        self.descriptor = descriptor
        self.upscale_factor = descriptor.scale
        self.body = descriptor.model  # registered as a submodule, so that `.to(device)` moves it

    def forward(self, images: Tensor) -> Tensor:
        """Map uint8 RGB, (N, H, W, 3), to upscaled RGB in 0..1, (N, 3, H', W')."""
        return self.descriptor(images.permute(0, 3, 1, 2) / 255)


def load_published_restorer(source: str) -> PublishedRestorer:
    """Load third-party weights of any architecture that spandrel recognizes.

    Args:
        source: A local `.safetensors` or `.pth` file, `owner/name/file` on the Hub, or
            `owner/name` if that repository has exactly one `.safetensors` file.

    Raises:
        EstampageError: If the weights cannot be read, or are not those of an RGB-to-RGB model.
    """
    try:
        path = Path(source) if Path(source).is_file() else _download_weights(source)
        descriptor = spandrel.ModelLoader().load_from_state_dict(_read_state_dict(path))
    except EstampageError:
        raise
    except spandrel.UnsupportedModelError as error:
        raise EstampageError(f"{source}: these are no known restorer's weights") from error
    except Exception as error:  # the Hub and the two file formats share no exception base class
        raise EstampageError(f"{source}: {error}") from error
    if not isinstance(descriptor, spandrel.ImageModelDescriptor) or (
        (descriptor.input_channels, descriptor.output_channels) != (3, 3)
    ):
        raise EstampageError(f"{source}: this model does not turn RGB into RGB")
    return PublishedRestorer(descriptor)


def _download_weights(source: str) -> Path:
    match = HUB_SOURCE_PATTERN.fullmatch(source)
    if not match or match["repository"].endswith(WEIGHT_SUFFIXES):
        raise FileNotFoundError("no such file")
    file_name = match["file_name"] or _find_only_safetensors_file(match["repository"])
    return download_from_hub(match["repository"], [file_name]) / file_name


def _find_only_safetensors_file(repository: str) -> str:
    file_names = huggingface_hub.list_repo_files(repository)
    candidates = [name for name in file_names if name.endswith(".safetensors")]
    if len(candidates) != 1:
        choices = ", ".join(name for name in file_names if name.endswith(WEIGHT_SUFFIXES))
        raise ValueError(f"add a slash and one of its files: {choices or 'it has no weights'}")
    return candidates[0]


def _read_state_dict(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    try:  # Real-ESRGAN is published as a pickle; `weights_only` loads it without running code
        return spandrel.canonicalize_state_dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # PyTorch's message would advise loading the file unsafely
        raise ValueError("it is damaged, or holds more than tensors") from error
