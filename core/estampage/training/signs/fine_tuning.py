"""Fine-tuning of a sign classifier on a user's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.gardiner import get_hieroglyph
from estampage.inference.signs.classifier import load_sign_classifier
from estampage.models.config import CONFIG_FILE, read_config
from estampage.models.registry import SIGN_MODELS, is_hub_name, locate_model
from estampage.training.fine_tuning import create_source_config, select_validation_groups
from estampage.training.recipe import Recipe, ScheduleConfig
from estampage.training.signs.validation import rank_true_signs
from estampage.training.splits import exclude_test_split, split_by_group

BATCH_SIZE = 64
LEARNING_RATE = 1e-3
MAX_EPOCH_COUNT = 40
MIN_STEP_COUNT = 100
MIN_HIEROGLYPH_FRACTION = 0.8  # of the labels' texts, for them to be taken for hieroglyphs


@dataclass(frozen=True)
class SignPlan:
    """A fine-tuning run of a sign classifier.

    Attributes:
        recipe: The generated recipe.
        sign_count: The number of identified signs to train on.
        new_characters: The characters that the base model lacks.
        validation_images: The validation split; empty if all images are of one group.
    """

    recipe: Recipe
    sign_count: int
    new_characters: str
    validation_images: Sequence[LabeledImage]

    def compute_accuracy(self, model: str | Path) -> float | None:
        """Return the top-1 accuracy of `model` in percent, or None without validation signs."""
        classifier = load_sign_classifier(model, "cpu")
        ranks = [
            rank for image in self.validation_images for rank in rank_true_signs(classifier, image)
        ]
        return round(100 * ranks.count(1) / len(ranks), 1) if ranks else None


def select_sign_model(label_set: LabelSet, reader: str | None) -> str | None:
    """Return `reader` if it is a sign classifier or, without one, the model for Gardiner codes."""
    if reader is None:
        texts = [label.text for image in label_set.read() for label in image.labels if label.text]
        hieroglyph_count = sum(get_hieroglyph(text) is not None for text in texts)
        is_hieroglyphic = hieroglyph_count > MIN_HIEROGLYPH_FRACTION * len(texts)
        return SIGN_MODELS["hieroglyphs"] if is_hieroglyphic else None
    is_model = (
        reader in SIGN_MODELS.values() or is_hub_name(reader) or Path(reader, CONFIG_FILE).is_file()
    )
    return reader if is_model and read_config(locate_model(reader)).family == "signs" else None


def plan_sign_fine_tuning(
    label_set: LabelSet, base_model: str, output_name: str, minutes: float
) -> SignPlan:
    """Plan to adapt the embedding and the prototypes. The backbone is frozen.

    Args:
        label_set: Character boxes, whose texts are single characters or Gardiner codes.
        base_model: A sign classifier's name or directory.
        output_name: The name of the fine-tuned model.
        minutes: The limit on training time.

    Raises:
        EstampageError: If no label of the training split names a sign of the model's script.
    """
    config = load_sign_classifier(base_model, "cpu").config
    images = exclude_test_split(label_set.read())
    validation_groups = select_validation_groups(images)
    training_images, validation_images = split_by_group(images, 0, validation_groups)
    characters = [
        character
        for image in training_images
        for label in image.labels
        if (character := config.parse_label(label.text)) and not label.ignored
    ]
    if not characters:
        expected = "a Gardiner code" if config.script == "hieroglyphs" else "one character"
        raise EstampageError(f"{label_set.path}: no label to train on has {expected} as its text")
    new_characters = "".join(sorted(set(characters) - set(config.characters)))
    all_characters = config.characters + new_characters
    network = replace(config.network, prototype_count=len(all_characters))
    source = create_source_config(label_set, validation_groups)
    schedule = ScheduleConfig(
        max_steps=max(MIN_STEP_COUNT, MAX_EPOCH_COUNT * len(characters) // BATCH_SIZE),
        max_minutes=minutes,
        batch_size=BATCH_SIZE,
        learning_rate=LEARNING_RATE,
        backbone_rate_factor=0,
        weight_decay=0,
        validation_count=2,
    )
    recipe = Recipe(
        model=replace(config, name=output_name, characters=all_characters, network=network),
        sources=[source],
        schedule=schedule,
        initial_model=base_model,
    )
    return SignPlan(recipe, len(characters), new_characters, validation_images)
