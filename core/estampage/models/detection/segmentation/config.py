"""Configuration of the segmentation family. The defaults are the DRA-Net paper's."""

from typing import Annotated, Literal

import msgspec

from estampage.settings import Fraction, NonNegativeFloat, PositiveFloat, PositiveInt, Settings

ShrinkFraction = Annotated[float, msgspec.Meta(gt=0, lt=0.5)]
AuxiliaryMapName = Literal["threshold", "border"]


class SegmentationNetworkConfig(Settings, frozen=True):
    """The architecture of a `SegmentationNetwork`, and the definition of the maps that it predicts.

    Attributes:
        backbone: A timm model name.
        deformable: Use deformable convolutions at strides 8 and 16.
        text_region_focus: Add `AdaptiveTextRegionFocus` after the last stage.
        strip_kernel: The length of that module's strip convolutions; odd.
        dilation: Dilate the third stage's `convolutions`, or add a dilated `block` after it.
        mixed_dilation: Add `MixedDilatedConvolution` after the last stage, `plain` or with
            channel `attention`.
        fusion: How a coarser level is fused into the next finer one.
        gate: The activation of the `gated` fusion.
        widths: The neck's channel counts at strides 4 to 32; all equal unless `merge` is `cascade`.
        merge: `concatenate` the four levels, weight them with DBNet++'s `adaptive` scale fusion,
            or use the compact `cascade` neck.
        head: `deconvolution` predicts at full resolution, `subpixel` at half.
        second_map: The auxiliary output, which also selects the loss: the `threshold` map of
            differentiable binarization, or the poster paper's `border` map.
        shrink_ratio: The r of DRA-Net's equation 7.
        corner_shrink: Replaces `shrink_ratio` with the poster paper's shrinking: the fractions of
            the thickness by which short lines and long lines shrink.
        predicts_unclip_distance: Add a third map with each kernel's unclip distance.
        connected_kernels: Add a band along the centerline to each target kernel, so that it stays
            connected where the polygon narrows between words.
    """

    backbone: str = "resnet18.a1_in1k"
    deformable: bool = True
    text_region_focus: bool = True
    strip_kernel: PositiveInt = 9
    dilation: Literal["none", "convolutions", "block"] = "none"
    mixed_dilation: Literal["none", "plain", "attention"] = "none"
    fusion: Literal["gated", "sum", "none"] = "gated"
    gate: Literal["sigmoid", "tanh"] = "sigmoid"
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (256, 256, 256, 256)
    merge: Literal["concatenate", "adaptive", "cascade"] = "concatenate"
    head: Literal["deconvolution", "subpixel"] = "deconvolution"
    second_map: AuxiliaryMapName = "threshold"
    shrink_ratio: Fraction = 0.4
    corner_shrink: tuple[ShrinkFraction, ShrinkFraction] | None = None
    predicts_unclip_distance: bool = msgspec.field(default=False, name="predicts_margin")
    connected_kernels: bool = msgspec.field(default=False, name="unbroken_cores")

    def __post_init__(self) -> None:
        if self.strip_kernel % 2 == 0:
            raise ValueError(f"strip_kernel must be odd, not {self.strip_kernel}")
        if self.merge != "cascade" and len(set(self.widths)) > 1:
            raise ValueError(
                "widths may differ only with merge: cascade; "
                f"got widths {list(self.widths)} with merge: {self.merge}"
            )

    @property
    def stride(self) -> int:
        """Input pixels per pixel of the output maps."""
        return 1 if self.head == "deconvolution" else 2

    @property
    def unclip_ratio(self) -> float:
        """A long line's unclip distance divided by its thickness."""
        return self.corner_shrink[1] if self.corner_shrink else (1 - self.shrink_ratio**2) / 2


class SegmentationLossConfig(Settings, frozen=True):
    """The terms of the segmentation loss.

    Attributes:
        binary: With a threshold map, the loss on the approximate binary map.
        binary_weight: With a threshold map, the weight of that loss.
        threshold_weight: With a threshold map, the weight of its L1 loss.
        dice_weight: With a border map, the weight of the Dice loss.
        cross_entropy_weight: With a border map, the weight of the cross-entropy.
        ssim_weight: With a border map, the weight of the structural similarity loss.
        edge_weight: With a border map, the weight of the Laplacian edge loss.
        unclip_distance_weight: The weight of the unclip distance map's L1 loss.
        negatives_per_positive: The ratio of hard negative mining.
        emphasize_small_lines: Weight the pixels of small lines by `TargetMap.LOSS_WEIGHT`.
    """

    binary: Literal["cross-entropy", "dice"] = "cross-entropy"
    binary_weight: NonNegativeFloat = 1.0
    threshold_weight: NonNegativeFloat = 10.0
    dice_weight: NonNegativeFloat = 0.7
    cross_entropy_weight: NonNegativeFloat = 0.7
    ssim_weight: NonNegativeFloat = 0.2
    edge_weight: NonNegativeFloat = 0.1
    unclip_distance_weight: NonNegativeFloat = msgspec.field(default=1.0, name="margin_weight")
    negatives_per_positive: PositiveFloat = 3.0
    emphasize_small_lines: bool = False


class SegmentationDecodingConfig(Settings, frozen=True):
    """The inference scales and postprocessing of a segmentation model.

    Attributes:
        input_size: The first pass has as many pixels as a 4:3 image with this longer side.
        target_thickness: A second pass scales the lines to this thickness, in pixels. None runs a
            single pass.
        kernel_threshold: The probability above which a pixel belongs to a kernel.
        min_score: The mean probability below which a kernel is discarded.
        merge_words: Merge the kernels of a row across the gaps between its words.
        merge_columns: With `merge_words`, also merge the kernels of a column.
    """

    input_size: PositiveInt = msgspec.field(default=704, name="side")
    target_thickness: PositiveFloat | None = msgspec.field(default=None, name="thickness")
    kernel_threshold: Fraction = msgspec.field(default=0.5, name="core_threshold")
    min_score: Fraction = 0.7
    merge_words: bool = msgspec.field(default=True, name="joins_words")
    merge_columns: bool = True
