"""Text pseudo-labels from the high-confidence predictions of a recognition model."""

from dataclasses import replace

from estampage.annotations import Label, LabeledImage
from estampage.metrics.detection import match_detections
from estampage.metrics.text import compare_text
from estampage.results import UNREADABLE, Region, Result
from estampage.training.pseudo_labels.boxes import PSEUDO_LABEL_SCENE

MIN_CONFIDENCE = 0.7
# A column's text with at least this many errors usually belongs to the neighboring column.
MIN_MISALIGNED_ERROR_RATE = 0.25
MIN_MISALIGNED_ERROR_COUNT = 2


def add_predicted_texts(image: LabeledImage, result: Result) -> LabeledImage:
    """Fill in missing texts, replace misaligned column texts and infer the direction of rows.

    Args:
        image: The labels to complete.
        result: A recognition result for the regions of those labels.

    Returns:
        A copy of `image` with the new labels, whose scene is marked as pseudo-labeled.
    """
    labels = list(image.labels)
    matching = match_detections(image.labels, [region.points for region in result.regions])
    for label_index, region_index in matching.pairs.items():
        labels[label_index] = _update_label(labels[label_index], result.regions[region_index])
    return replace(image, labels=tuple(labels), scene=f"{image.scene}, {PSEUDO_LABEL_SCENE}")


def _update_label(label: Label, region: Region) -> Label:
    prediction = region.text or UNREADABLE
    is_confident = (region.confidence or 0) >= MIN_CONFIDENCE and UNREADABLE not in prediction
    if not label.text:
        if is_confident:
            return replace(label, text=prediction, direction=region.direction)
        return label
    if region.direction == "top-to-bottom":
        if is_confident and _is_misaligned(label.text, prediction):
            return replace(label, text=prediction)
        return label
    if label.direction:
        return label

    visual_order = prediction[::-1] if region.direction == "right-to-left" else prediction
    forward_errors = compare_text(label.text, visual_order).error_count
    backward_errors = compare_text(label.text, visual_order[::-1]).error_count
    if forward_errors == backward_errors:
        return label
    is_forward = forward_errors < backward_errors
    return replace(label, direction="left-to-right" if is_forward else "right-to-left")


def _is_misaligned(label_text: str, prediction: str) -> bool:
    min_error_count = max(MIN_MISALIGNED_ERROR_COUNT, MIN_MISALIGNED_ERROR_RATE * len(label_text))
    return compare_text(label_text, prediction).error_count >= min_error_count
