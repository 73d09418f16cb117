"""Loading of a recipe's data sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.imaging.loading import read_image_size
from estampage.imaging.paths import find_images
from estampage.results import Level
from estampage.training.image_sampler import ImageSampler
from estampage.training.recipe import Recipe, SourceConfig, SyntheticLinesConfig
from estampage.training.splits import exclude_test_split, split_by_group

DATA_PREFIX = "$DATA/"
BACKGROUND_SCENE = "background"
SYNTHETIC_PATH_FIELDS = ("font_directory", "background_directory", "corpus_path", "characters_path")


@dataclass(frozen=True)
class DataSource:
    """A loaded data source.

    Attributes:
        config: The source's entry in the recipe.
        name: The source's name in the training log.
        training_images: The training split; empty for synthetic lines.
        validation_images: The validation split.
        synthetic_lines: `config.synthetic_lines` with its paths resolved.
    """

    config: SourceConfig
    name: str
    training_images: list[LabeledImage]
    validation_images: list[LabeledImage]
    synthetic_lines: SyntheticLinesConfig | None = None

    def get_images(self, *, exclude_validation: bool) -> list[LabeledImage]:
        """Return the training split, plus the validation split unless `exclude_validation`."""
        if exclude_validation:
            return self.training_images
        return self.training_images + self.validation_images

    def create_sampler(self, *, exclude_validation: bool) -> ImageSampler:
        """Return a sampler over the images that `get_images` returns."""
        return ImageSampler(self.config, self.get_images(exclude_validation=exclude_validation))


def resolve_data_path(recipe_path: str, data_directory: Path) -> Path:
    """Return `recipe_path` with a leading `$DATA/` replaced by `data_directory`."""
    if recipe_path.startswith(DATA_PREFIX):
        return data_directory / recipe_path.removeprefix(DATA_PREFIX)
    return Path(recipe_path)


def load_sources(recipe: Recipe, data_directory: Path) -> list[DataSource]:
    """Load every source of `recipe`, in order. See `load_source`."""
    level = recipe.model.detection_level
    return [load_source(config, data_directory, level) for config in recipe.sources]


def load_source(
    config: SourceConfig, data_directory: Path, level: Level | None = None
) -> DataSource:
    """Read one source's labels and split its images.

    Args:
        config: The source's entry in the recipe.
        data_directory: The directory that `$DATA` stands for.
        level: The level of labels to read, if the source has several.

    Raises:
        EstampageError: If an origin or a validation group does not exist, or no image is left for
            training.
    """
    if config.synthetic_lines:
        synthetic_lines = _resolve_synthetic_paths(config.synthetic_lines, data_directory)
        return DataSource(config, synthetic_lines.style, [], [], synthetic_lines)

    recipe_path = config.labels_path or config.background_directory or ""
    path = resolve_data_path(recipe_path, data_directory)
    if config.labels_path:
        images = exclude_test_split(LabelSet(path, config.label_format, level).read())
    else:
        images = [_describe_background(image_path) for image_path in find_images(path)]
    if config.origins:
        images = _select_origins(images, config.origins, path)
    if unknown_groups := set(config.validation_groups) - {image.group for image in images}:
        raise EstampageError(
            f"{path}: no group is named {min(unknown_groups)!r}; check `validation_groups`"
        )
    training_images, validation_images = split_by_group(
        images, config.validation_fraction, config.validation_groups
    )
    if not training_images:
        raise EstampageError(f"{path}: no images to train on")
    name = config.name or _get_source_name(recipe_path)
    return DataSource(config, name, training_images, validation_images)


def _select_origins(
    images: Sequence[LabeledImage], origins: Sequence[str], path: Path
) -> list[LabeledImage]:
    """Return the `images`, read from `path`, whose origin contains one of `origins`."""
    for origin in origins:
        if not any(origin in (image.origin or "") for image in images):
            raise EstampageError(f"{path}: no image's origin contains {origin!r}; check `origins`")
    return [image for image in images if any(origin in (image.origin or "") for origin in origins)]


def _resolve_synthetic_paths(
    config: SyntheticLinesConfig, data_directory: Path
) -> SyntheticLinesConfig:
    resolved_paths = {
        field_name: str(resolve_data_path(recipe_path, data_directory))
        for field_name in SYNTHETIC_PATH_FIELDS
        if (recipe_path := getattr(config, field_name))
    }
    return replace(config, **resolved_paths)


def _get_source_name(recipe_path: str) -> str:
    """Return a name without the user's directories: the log may be published with the model."""
    if Path(recipe_path).is_absolute():
        return Path(recipe_path).name
    return recipe_path.removeprefix(DATA_PREFIX)


def _describe_background(path: Path) -> LabeledImage:
    width, height = read_image_size(path)
    return LabeledImage(path, width, height, labels=(), scene=BACKGROUND_SCENE, group=str(path))
