"""Validation of a sign classifier on the true boxes."""

from collections import defaultdict
from collections.abc import Sequence

from estampage.annotations import LabeledImage
from estampage.imaging.loading import load_image
from estampage.inference.signs.classifier import SignClassifier
from estampage.metrics.signs import NOT_A_CANDIDATE, compute_top_k_accuracy


def rank_true_signs(classifier: SignClassifier, image: LabeledImage) -> list[int]:
    """Return the one-based rank of each transcribed label of `image`, or `NOT_A_CANDIDATE`."""
    labels = [label for label in image.labels if label.text and not label.ignored]
    predictions = classifier.classify_signs(
        load_image(image.path), [label.polygon for label in labels]
    )
    ranks = []
    for label, prediction in zip(labels, predictions, strict=True):
        rank_by_character = {sign: rank for rank, sign in enumerate(prediction.characters, 1)}
        character = classifier.config.parse_label(label.text) or ""
        ranks.append(rank_by_character.get(character, NOT_A_CANDIDATE))
    return ranks


def compute_top1_by_scene(
    classifier: SignClassifier, images: Sequence[LabeledImage]
) -> dict[str, float]:
    """Return the fraction of each scene's transcribed labels whose first candidate is correct."""
    ranks_by_scene: dict[str, list[int]] = defaultdict(list)
    for image in images:
        ranks_by_scene[image.scene] += rank_true_signs(classifier, image)
    return {
        scene: compute_top_k_accuracy(ranks, 1) for scene, ranks in ranks_by_scene.items() if ranks
    }
