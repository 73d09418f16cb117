"""timm networks as four-level feature extractors."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from estampage.models.deformable import DeformableConvolution


class TimmBackbone(nn.Module):
    """A timm classification network without its head, with input normalization built in.

    Args:
        name: The timm model name, such as `resnet18.a1_in1k`.
        deformable: Make the last spatial convolution of each block at strides 8 and 16 deformable
            (DRA-Net, section 3.4).
        pretrained: Load timm's pretrained weights, downloading them if necessary.

    Attributes:
        channels: The channel count of each of the four levels.
        stage_names: The name in `body` of the stage that produces each level.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, *, deformable: bool, pretrained: bool) -> None:
        super().__init__()
        body: Any = timm.create_model(name, pretrained=pretrained, features_only=True)
        self.channels: list[int] = body.feature_info.channels()[-4:]
        self.body = body
        stage_names = body.feature_info.module_name()[-4:]
        if name.startswith("mobilenet"):
            # Drop the last stage, which only expands the channels for a classifier.
            self.channels[-1] = body.blocks[-1][0].conv.in_channels
            body.blocks[-1] = nn.Identity()
            stage_names = [".".join(stage_name.split(".")[:2]) for stage_name in stage_names]
        self.stage_names: list[str] = stage_names
        if deformable:
            for stage_name in stage_names[1:3]:
                for block in body.get_submodule(stage_name):
                    _make_last_convolution_deformable(block)
        for buffer_name, timm_key in (("mean", "mean"), ("deviation", "std")):
            values = 255 * torch.tensor(body.pretrained_cfg[timm_key]).view(1, 3, 1, 1)
            self.register_buffer(buffer_name, values, persistent=False)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Map RGB in 0..255, (N, 3, H, W), to feature maps at strides 4, 8, 16 and 32."""
        return list(self.body((images - self.mean) / self.deviation)[-4:])


def _make_last_convolution_deformable(block: nn.Module) -> None:
    """Replace the block's last convolution with a kernel larger than 1x1, if it has one."""
    spatial_convolutions = [
        (name, layer)
        for name, layer in block.named_modules()
        if isinstance(layer, nn.Conv2d) and layer.kernel_size[0] > 1
    ]
    if spatial_convolutions:
        name, layer = spatial_convolutions[-1]
        block.set_submodule(name, DeformableConvolution(layer))
