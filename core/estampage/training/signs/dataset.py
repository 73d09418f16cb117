"""An infinite dataset of single signs, cropped once and kept in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.imaging.loading import load_image
from estampage.models.config import SignModelConfig
from estampage.models.signs.loss import build_sign_target
from estampage.models.signs.preprocessing import GrayImage, crop_sign, pad_sign, resize_sign
from estampage.training.signs.augmentation import augment_photo, render_carving, render_rubbing
from estampage.training.sources import DataSource

STORED_SIZE_FACTOR = 1.25  # photos are kept this much larger than the input, for resampling
RENDERERS = {"hieroglyphs": render_carving, "oracle": render_rubbing}
FACES_LEFT_BY_DIRECTION = {"left-to-right": True, "right-to-left": False}


@dataclass(frozen=True)
class _Sign:
    pixels: GrayImage  # a photo, or a drawing's mask
    prototypes: range
    faces_left: bool | None


def assign_prototypes(config: SignModelConfig, sources: Sequence[DataSource]) -> str:
    """Return the character of each prototype: `config.characters`, or else those of `sources`.

    Raises:
        EstampageError: If no label names a sign, or the network has too few prototypes.
    """
    if config.characters:
        return config.characters
    named_signs = [
        (character, source.config.sign_role == "drawings")
        for source in sources
        if source.config.sign_role != "other-script"
        for image in source.get_images(exclude_validation=False)
        for label in image.labels
        if (character := config.parse_label(label.text)) and not label.ignored
    ]
    drawn = [character for character, is_drawing in named_signs if is_drawing]
    characters = drawn if config.has_prototype_per_drawing else []
    characters += {character for character, _ in named_signs} - set(characters)
    if not 0 < len(characters) <= config.network.prototype_count:
        raise EstampageError(
            f"the labels need {len(characters)} prototypes of {config.script} signs; expected 1 to "
            f"network.prototype_count, {config.network.prototype_count}"
        )
    return "".join(sorted(characters))


class SignDataset(Dataset[tuple[NDArray[np.uint8], NDArray[np.float32]]]):
    """Augmented signs. An example depends only on its index and the seed.

    Args:
        config: The model's configuration, with its `characters`.
        sources: The data sources.
        seed: The run's seed.
        exclude_validation: Whether to sample from the training split only.

    Raises:
        EstampageError: If a source has no region to train on.
    """

    def __init__(
        self,
        config: SignModelConfig,
        sources: Sequence[DataSource],
        seed: int,
        *,
        exclude_validation: bool,
    ) -> None:
        self.config = config
        self.seed = seed
        self.roles = [source.config.sign_role for source in sources]
        weights = np.array([source.config.weight for source in sources])
        self.cumulative_weights = np.cumsum(weights / weights.sum())[:-1]
        self.prototypes: dict[str | None, range] = {}
        for character, group in groupby(enumerate(config.characters), key=lambda item: item[1]):
            rows = [row for row, _ in group]
            self.prototypes[character] = range(rows[0], rows[-1] + 1)
        self.drawing_counts = dict.fromkeys(self.prototypes, 0)
        self.signs = [self._load_signs(source, exclude_validation) for source in sources]

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        rng = np.random.default_rng([self.seed, index])
        source_index = int(self.cumulative_weights.searchsorted(rng.random()))
        role, signs = self.roles[source_index], self.signs[source_index]
        sign = signs[rng.integers(len(signs))]
        size = self.config.network.input_size
        render = RENDERERS[self.config.script] if role == "drawings" else augment_photo
        pixels, faces_left = render(rng, sign.pixels, size), sign.faces_left
        if rng.random() < 0.5:  # both scripts write a sign either way round
            pixels, faces_left = pixels[:, ::-1], None if faces_left is None else not faces_left
        target = build_sign_target(
            sign.prototypes, is_in_script=role != "other-script", faces_left=faces_left
        )
        return pad_sign(np.ascontiguousarray(pixels), size), target

    def _load_signs(self, source: DataSource, exclude_validation: bool) -> list[_Sign]:
        signs = []
        for image in source.get_images(exclude_validation=exclude_validation):
            pixels = load_image(image.path)
            signs += [
                self._create_sign(crop_sign(pixels, label.polygon), label, source.config.sign_role)
                for label in image.labels
                if not label.ignored
            ]
        if not signs:
            raise EstampageError(f"{source.name}: no regions to train on")
        return signs

    def _create_sign(self, crop: GrayImage, label: Label, role: str) -> _Sign:
        character = None if role == "other-script" else self.config.parse_label(label.text)
        prototypes = self.prototypes.get(character, range(0))
        faces_left = FACES_LEFT_BY_DIRECTION.get(label.direction or "") if prototypes else None
        if role != "drawings":
            stored_size = round(STORED_SIZE_FACTOR * self.config.network.input_size)
            return _Sign(resize_sign(crop, stored_size), prototypes, faces_left)
        if prototypes:  # a character's drawings take its prototypes in turn
            offset = self.drawing_counts[character] % len(prototypes)
            self.drawing_counts[character] += 1
            prototypes = prototypes[offset : offset + 1]
        return _Sign(255 - crop, prototypes, faces_left)
