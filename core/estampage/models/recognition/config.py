"""Configuration of the recognition family. The defaults are the poster paper's."""

from typing import Annotated, Literal

import msgspec

from estampage.settings import Fraction, NonNegativeFloat, PositiveFloat, PositiveInt, Settings

DEFAULT_PRUNING_RATIO = 0.003

Repertoire = Literal["ascii", "french", "gb2312", "big5"]
PaddingRatio = Annotated[float, msgspec.Meta(gt=-0.5)]


class AlphabetConfig(Settings, frozen=True):
    """The characters that a recognizer can output.

    Attributes:
        repertoires: Named character sets, in class order.
        extra_characters: Characters to append to the repertoires.
    """

    repertoires: tuple[Repertoire, ...] = ("ascii", "gb2312", "big5")
    extra_characters: str = msgspec.field(default="", name="more")


class RecognitionNetworkConfig(Settings, frozen=True):
    """The architecture of a `RecognitionNetwork`.

    Attributes:
        backbone: A timm ResNet's name, or None for the compact feature extractor.
        widths: Channels at strides 2, 4 and 8. A timm backbone uses only the last.
        depth: The compact feature extractor's number of residual blocks at stride 8.
        line_width: Channels of the encoder's sequence features.
        embedding: The size of a character embedding.
        decoder_width: The hidden size of the decoder's LSTM.
        decoder_layers: The number of layers of the decoder's LSTM.
        attention_width: The size of the attention's keys and queries.
        frames_per_step: CTC frames for each encoder step of 8 pixels.
        length_scale: A line is resized to `length_scale * aspect_ratio + length_offset` times its
            thickness.
        length_offset: See `length_scale`.
    """

    backbone: str | None = "resnet50.a1_in1k"
    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 64, 512)
    depth: PositiveInt = 1
    line_width: PositiveInt = 512
    embedding: PositiveInt = 512
    decoder_width: PositiveInt = 512
    decoder_layers: PositiveInt = 2
    attention_width: PositiveInt = 512
    frames_per_step: PositiveInt = 1
    length_scale: PositiveFloat = msgspec.field(default=1.0, name="stretch")
    length_offset: NonNegativeFloat = msgspec.field(default=0.0, name="slack")


class RecognitionLossConfig(Settings, frozen=True):
    """The terms of the recognition loss.

    Attributes:
        ctc_weight: The weight of the CTC loss. At 0, inference uses the attention decoder alone.
        attention_weight: The weight of the attention decoder's cross-entropy.
        max_attention_length: In pixels. Longer lines train only the CTC head.
        sampled_classes: The expected number of negative classes in each batch's sampled softmax,
            or None for the full softmax.
    """

    ctc_weight: NonNegativeFloat = 0.0
    attention_weight: NonNegativeFloat = 1.0
    max_attention_length: PositiveInt = msgspec.field(default=4096, name="longest_attended")
    sampled_classes: PositiveInt | None = None


class CalibrationConfig(Settings, frozen=True):
    """The logistic regression that gives a character's confidence. The default changes nothing.

    Each weight multiplies the log odds of a probability from the CTC head.

    Attributes:
        peak_weight: For the character's probability in its peak frame.
        non_blank_weight: For that probability, given that the frame is not blank.
        neighbor_weight: For the mean peak probability of the two adjacent characters.
        line_weight: For the mean peak probability of the line's characters.
        bias: The intercept.
    """

    peak_weight: float = 1.0
    non_blank_weight: float = 0.0
    neighbor_weight: float = 0.0
    line_weight: float = 0.0
    bias: float = 0.0

    @property
    def coefficients(self) -> tuple[float, ...]:
        """The fields' values, in order."""
        return msgspec.structs.astuple(self)


class RecognitionDecodingConfig(Settings, frozen=True):
    """How the network's outputs become text.

    Attributes:
        language_weight: The weight of the character n-gram model; 0 if the model has none.
        language_order: The n of the n-grams.
        character_bonus: An insertion bonus that offsets the n-gram cost of each character.
        pruning_ratio: The beam search drops a class or a beam below this fraction of the best
            one's probability. A higher value is faster.
        attention_weight: The weight of the attention decoder in rescoring the CTC hypotheses.
        tta_paddings: For each test-time augmentation (TTA), the padding on both sides of the line,
            as a fraction of its thickness. A negative value crops into the line.
        tta_confidence_threshold: A line whose mean confidence with the first padding reaches this
            value gets no further augmentations.
        min_confidence: A line at or below this confidence is reported as unreadable.
        min_character_confidence: A character below this confidence is reported as unreadable.
        calibration: Converts the network's probabilities to confidences.
    """

    language_weight: NonNegativeFloat = 0.0
    language_order: PositiveInt = 2
    character_bonus: float = 0.0
    pruning_ratio: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = DEFAULT_PRUNING_RATIO
    attention_weight: NonNegativeFloat = 0.0
    tta_paddings: Annotated[tuple[PaddingRatio, ...], msgspec.Meta(min_length=1)] = msgspec.field(
        default=(0.05,), name="rooms"
    )
    tta_confidence_threshold: Fraction = msgspec.field(default=0.75, name="look_again_below")
    min_confidence: Fraction = 0.3
    min_character_confidence: Fraction = 0.0
    calibration: CalibrationConfig = CalibrationConfig()
