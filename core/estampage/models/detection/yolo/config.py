"""Configuration of the YOLO family. The defaults are a plain YOLOv8s."""

from typing import Literal

import msgspec

from estampage.settings import Fraction, NonNegativeFloat, PositiveFloat, PositiveInt, Settings

C2F_BACKBONE = "c2f"
STRIDES = (8, 16, 32)  # of the three detection levels

EmbeddingName = Literal["gradients", "vgg16"]


class YoloNetworkConfig(Settings, frozen=True):
    """The architecture of a `YoloNetwork`.

    Attributes:
        backbone: `c2f` for YOLOv8's backbone, or a timm model name.
        widths: The neck's channel count at each of `STRIDES`.
        head_widths: The channel counts of the head's box branch and score branch.
        high_frequency_attention: Add high-frequency channel attention (YOLO-ACD, section 3.2).
        excited_laterals: Add squeeze-and-excitation before the neck (YOLO-ACD, section 3.1).
        context_attention: Add context-aware spatial attention (YOLO-ACD, section 3.3).
        swin: End the backbone with a Swin Transformer block (manuscript paper, section 3.3.1).
        dynamic_upsampling: Upsample with DySample (manuscript paper, section 3.3.2).
        selective_kernels: Add large selective kernels to the head (manuscript paper,
            section 3.3.3).
    """

    backbone: str = C2F_BACKBONE
    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (128, 256, 512)
    head_widths: tuple[PositiveInt, PositiveInt] = (64, 128)
    high_frequency_attention: bool = False
    excited_laterals: bool = False
    context_attention: bool = False
    swin: bool = False
    dynamic_upsampling: bool = False
    selective_kernels: bool = False


class YoloLossConfig(Settings, frozen=True):
    """The terms of the YOLO loss.

    Attributes:
        box: The box regression loss: Complete IoU or Gaussian Wasserstein distance.
        box_weight: The weight of the box regression loss.
        score_weight: The weight of the scores' binary cross-entropy.
        distribution_weight: The weight of the distribution focal loss.
    """

    box: Literal["ciou", "wasserstein"] = "ciou"
    box_weight: NonNegativeFloat = 7.5
    score_weight: NonNegativeFloat = 0.5
    distribution_weight: NonNegativeFloat = 1.5


class SpectralScoreConfig(Settings, frozen=True):
    """The parameters of SC-Score (YOLO-ACD, section 3.4).

    Attributes:
        embedding: How each box's crop is embedded.
        boost: Lambda in equation 9: the largest increase of a score.
        spread: Sigma in equation 9, also the bandwidth of the clustering's affinities.
        centroid: The mean embedding of the training boxes (equation 8), computed when training
            ends. SC-Score has no effect while it is empty.
    """

    embedding: EmbeddingName = "gradients"
    boost: NonNegativeFloat = 0.1
    spread: PositiveFloat = 0.5
    centroid: tuple[float, ...] = ()


class YoloDecodingConfig(Settings, frozen=True):
    """The inference scales and postprocessing of a YOLO model.

    Attributes:
        input_size: The first pass has as many pixels as a 4:3 image with this longer side.
        target_thickness: Later passes scale the median box's shorter side to this many pixels.
            None runs a single pass.
        min_score: The score below which a box is discarded.
        nms_iou_threshold: The IoU above which non-maximum suppression merges two boxes.
        sc_score: The parameters of SC-Score, or None to disable it.
    """

    input_size: PositiveInt = msgspec.field(default=736, name="side")
    target_thickness: PositiveFloat | None = msgspec.field(default=None, name="thickness")
    min_score: Fraction = 0.35
    nms_iou_threshold: Fraction = msgspec.field(default=0.5, name="max_overlap")
    sc_score: SpectralScoreConfig | None = None
