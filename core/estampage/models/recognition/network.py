"""The recognition network: an encoder, a decoder and the classifier that they share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.decoder import AttentionDecoder
from estampage.models.recognition.encoder import LineEncoder
from estampage.models.recognition.preprocessing import WINDOW_SIZE, transpose_to_rows
from estampage.models.recognition.targets import PackedLines

CLASSIFIER_INIT_STD = 0.25


class RecognitionOutput(NamedTuple):
    """Embeddings and the classifier, kept apart so that the loss can use a subset of classes.

    Attributes:
        frames: The CTC head's embeddings, (N, frames, E).
        characters: The decoder's embeddings, (lines, L, E); None if it was given no line.
        classifier_weight: (classes, E).
        classifier_bias: (classes,).
    """

    frames: Tensor
    characters: Tensor | None
    classifier_weight: Tensor
    classifier_bias: Tensor


class RecognitionNetwork(nn.Module):
    """A line recognizer with a CTC head and an attention decoder.

    Args:
        config: The architecture.
        class_count: The size of the alphabet, including the blank.
        pretrained: Load timm's pretrained weights, if `config.backbone` is set.
    """

    def __init__(
        self, config: RecognitionNetworkConfig, class_count: int, *, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.encoder = LineEncoder(config, pretrained=pretrained)
        self.decoder = AttentionDecoder(config)
        self.classifier = nn.Linear(config.embedding, class_count)
        nn.init.normal_(self.classifier.weight, std=CLASSIFIER_INIT_STD)
        with torch.no_grad():  # most frames are blank, so start at odds of 3 to 1 for the blank
            self.classifier.bias[BLANK] = torch.tensor(3.0 * class_count).log()

    def forward(self, images: Tensor, decoder_lines: PackedLines) -> RecognitionOutput:
        """Run a training pass with teacher forcing. Inference calls the submodules instead.

        Args:
            images: Packed images, uint8, (N, H, W, 1).
            decoder_lines: The lines to run the decoder on, with their ground truth.
        """
        features, steps, frames = self.encoder(images)
        characters = None
        if len(decoder_lines.image_indices):
            # `gather` slices axis 1, so the line's axis is moved there and back.
            feature_columns = transpose_to_rows(features).permute(0, 3, 2, 1)  # type: ignore[attr-defined]
            line_features = decoder_lines.gather(feature_columns, extra_items=WINDOW_SIZE - 1)
            previous_classes = functional.pad(decoder_lines.classes[:, :-1], (1, 0), value=BLANK)
            characters = self.decoder(
                line_features.permute(0, 3, 2, 1),
                decoder_lines.gather(steps),
                decoder_lines.mask,
                self.classifier.weight.detach()[previous_classes],
            )
        return RecognitionOutput(frames, characters, self.classifier.weight, self.classifier.bias)
