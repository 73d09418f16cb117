"""The recognition loss: CTC plus the attention decoder's cross-entropy, with a sampled softmax."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.config import RecognitionLossConfig
from estampage.models.recognition.network import RecognitionOutput
from estampage.models.recognition.preprocessing import count_steps
from estampage.models.recognition.targets import PackedLines


def compute_recognition_loss(
    network: nn.Module, images: Tensor, targets: Tensor, config: RecognitionLossConfig
) -> Tensor:
    """Run a recognizer on a batch and return its loss per character.

    Args:
        network: A `RecognitionNetwork`, or a distributed wrapper around one.
        images: Packed images, uint8, (N, H, W, 1).
        targets: Rows from `build_line_target`, padded with rows of zeros, (N, rows, columns).
            They are read on the host, so passing a CPU tensor avoids a synchronization.
        config: The weights of the two terms, and the sampling of classes.
    """
    transfer = partial(Tensor.to, device=images.device, non_blocking=True)
    targets = targets.cpu()
    lines = PackedLines.from_targets(targets)
    decoder_lines = PackedLines.from_targets(targets, count_steps(config.max_attention_length))
    output: RecognitionOutput = network(images, _transfer_lines(decoder_lines, transfer))
    classes, logit_correction = sample_classes(
        lines.classes, len(output.classifier_bias), config.sampled_classes
    )
    weight = output.classifier_weight[transfer(classes)]
    bias = output.classifier_bias[transfer(classes)] + transfer(logit_correction)

    loss = 0 * output.frames.sum()  # keeps `backward` valid when neither term applies
    if config.ctc_weight:
        frames_per_step = output.frames.shape[1] // count_steps(max(images.shape[1:3]))
        frame_logits = functional.linear(output.frames.float(), weight, bias)
        text_lengths = lines.classes.count_nonzero(dim=1)
        log_probabilities = _transfer_lines(lines, transfer).gather(
            frame_logits.log_softmax(dim=2), frames_per_step
        )
        ctc_sum = functional.ctc_loss(
            log_probabilities.transpose(0, 1),
            transfer(torch.searchsorted(classes, lines.classes.contiguous())),
            lines.step_counts * frames_per_step,
            text_lengths,
            reduction="sum",
            zero_infinity=True,
        )
        loss = loss + config.ctc_weight * ctc_sum / max(1, int(text_lengths.sum()))
    if output.characters is not None:
        # Each line's characters and its end token are supervised; the padding after them is not.
        is_supervised = functional.pad(decoder_lines.classes[:, :-1] != BLANK, (1, 0), value=True)
        supervised_indices = transfer(is_supervised.flatten().nonzero()[:, 0])
        embeddings = output.characters.flatten(0, 1).index_select(0, supervised_indices)
        logits = functional.linear(embeddings.float(), weight, bias)
        target_classes = transfer(torch.searchsorted(classes, decoder_lines.classes[is_supervised]))
        loss = loss + config.attention_weight * functional.cross_entropy(logits, target_classes)
    return loss


def sample_classes(
    positive_classes: Tensor, class_count: int, negative_count: int | None
) -> tuple[Tensor, Tensor]:
    """Choose the classes of a sampled softmax.

    Args:
        positive_classes: The batch's class indices, in any shape. They and `BLANK` are all chosen.
        class_count: The size of the alphabet.
        negative_count: The expected number of further classes, or None for all of them.

    Returns:
        The chosen class indices in ascending order, and the term to add to the logit of each:
        0 for a positive class and -log(sampling probability) for a negative one, which makes the
        sampled negatives an unbiased estimate of all of them in the softmax's denominator.
    """
    device = positive_classes.device
    is_positive = torch.zeros(class_count, dtype=torch.bool, device=device)
    is_positive[positive_classes] = True
    is_positive[BLANK] = True
    sampling_probability = min(1, (negative_count or class_count) / class_count)
    is_sampled = torch.rand(class_count, device=device) < sampling_probability
    classes = (is_positive | is_sampled).nonzero()[:, 0]
    return classes, torch.where(is_positive[classes], 0.0, -math.log(sampling_probability))


def _transfer_lines(lines: PackedLines, transfer: Callable[[Tensor], Tensor]) -> PackedLines:
    return replace(
        lines,
        image_indices=transfer(lines.image_indices),
        first_steps=transfer(lines.first_steps),
        step_counts=transfer(lines.step_counts),
        classes=transfer(lines.classes),
    )
