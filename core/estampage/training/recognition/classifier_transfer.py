"""Transfer of classifier weights between recognition models with different alphabets."""

import torch
from torch import Tensor

from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet
from estampage.text import contains_chinese

MIN_SAMPLES_PER_FEATURE = 4  # a regression on fewer common characters would overfit


def transfer_classifier(
    source_weights: dict[str, Tensor],
    source_config: RecognitionModelConfig,
    target_weights: dict[str, Tensor],
    target_config: RecognitionModelConfig,
) -> dict[str, Tensor]:
    """Return the target's classifier with the source's rows for the characters common to both.

    The target's initial rows of Chinese characters encode their glyph shapes. A linear regression
    from these to the source's rows predicts the rows of the characters that the source lacks.

    Args:
        source_weights: The state dict of the trained model.
        source_config: Its configuration.
        target_weights: The state dict of the model to train. It is not modified.
        target_config: Its configuration.

    Returns:
        New `classifier.weight` and `classifier.bias` tensors, or an empty dictionary if the
        embedding sizes differ.
    """
    if source_config.network.embedding != target_config.network.embedding:
        return {}
    source_classes = Alphabet(source_config.alphabet).class_indices
    target_classes = Alphabet(target_config.alphabet).class_indices
    common_characters = [character for character in target_classes if character in source_classes]
    source_rows = [source_classes[character] for character in common_characters]
    target_rows = [target_classes[character] for character in common_characters]
    classifier = {}
    for name in ("classifier.weight", "classifier.bias"):
        classifier[name] = target_weights[name].clone()
        classifier[name][target_rows] = source_weights[name][source_rows].float()

    glyph_features, weight = target_weights["classifier.weight"], classifier["classifier.weight"]
    chinese_classes = {
        index for character, index in target_classes.items() if contains_chinese(character)
    }
    common_rows = sorted(chinese_classes.intersection(target_rows))
    new_rows = sorted(chinese_classes.difference(target_rows))
    if len(common_rows) >= MIN_SAMPLES_PER_FEATURE * weight.shape[1]:
        regression = torch.linalg.lstsq(glyph_features[common_rows], weight[common_rows])
        weight[new_rows] = glyph_features[new_rows] @ regression.solution
    return classifier
