"""The schema of an ablation study, and its expansion into trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import field

from estampage.errors import EstampageError
from estampage.evaluation.runs.record import REFERENCE_VARIANT, AblationInfo, Metric
from estampage.files import read_typed_file
from estampage.settings import PositiveInt, Settings, merge_settings
from estampage.training.recipe import Recipe

SEED_TRIAL_PREFIX = "seed-"

VariantName = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]


class VariantConfig(Settings, frozen=True):
    """One variant of a study.

    Attributes:
        title: The variant's title in the dashboard.
        overrides: Recipe keys and values, merged recursively into the baseline's recipe.
        baseline: The earlier variant that this one modifies and is compared with.
        claimed_difference: The difference that the paper reports, in percentage points. A mapping
            gives one for each of the recipe's label files.
        note: A remark for the dashboard.
    """

    title: str
    overrides: dict[str, Any] = field(name="set")
    baseline: VariantName = field(default=REFERENCE_VARIANT, name="against")
    claimed_difference: float | dict[str, float] | None = field(default=None, name="claimed")
    note: str = ""

    def get_claimed_difference(self, labels_path: str) -> float | None:
        """Return the paper's difference on the recipe's label file `labels_path`, if it has one."""
        claims = self.claimed_difference
        return claims.get(labels_path) if isinstance(claims, dict) else claims


class StudyConfig(Settings, frozen=True):
    """An ablation study: a reference recipe, trained with several seeds, and its variants.

    Attributes:
        title: The title of the reference.
        metric: The metric by which variants are compared.
        recipe: The reference recipe. Its model is a detector, and it has a validation split.
        variants: The variants by name, in order.
        seed_count: Number of seeds for the reference, to estimate the variance between runs.
        model_labeled_paths: The recipe's label files whose labels were made by a model.
    """

    title: str
    metric: Metric
    recipe: Recipe
    variants: dict[VariantName, VariantConfig] = field(name="changes")
    seed_count: PositiveInt = field(default=3, name="seeds")
    model_labeled_paths: tuple[str, ...] = field(default=(), name="model_labelled")


@dataclass(frozen=True)
class Trial:
    """One run of a study: a seed of the reference, or a variant.

    Attributes:
        name: `seed-N` or the variant's name.
        recipe: The recipe with all overrides applied.
        ablation: The metadata for the stored runs, without the claim, which may vary by dataset.
        weights_trial: The trial whose weights are reused, if only the decoding differs from it.
    """

    name: str
    recipe: Recipe
    ablation: AblationInfo
    weights_trial: "Trial | None" = None


def read_study(path: Path) -> tuple[StudyConfig, list[Trial]]:
    """Read and validate the study at `path`, whose stem is the study's name.

    Returns:
        The study and its trials: the reference's seeds, then the variants.

    Raises:
        EstampageError: If the study, or the recipe of any variant, is invalid.
    """
    study = read_typed_file(path, StudyConfig)
    try:
        _validate_reference_recipe(study.recipe)
        _validate_schedule(study.recipe)
        return study, list(_generate_trials(path.stem, study))
    except ValueError as error:
        raise EstampageError(f"{path}: {error}") from error


def _validate_reference_recipe(recipe: Recipe) -> None:
    if not recipe.model.is_detector:
        raise ValueError(
            f"recipe.model.family is {recipe.model.family!r}; expected 'segmentation' or 'boxes'"
        )
    if not any(source.has_validation_split for source in recipe.sources):
        raise ValueError(
            "the recipe has no validation split; set `validation_share` or `validation_groups`"
        )


def _validate_schedule(recipe: Recipe) -> None:
    if recipe.schedule.max_minutes:
        raise ValueError(
            f"schedule.minutes is {recipe.schedule.max_minutes:g}, which gives a slower variant "
            "fewer steps; set only schedule.steps"
        )


def _validate_claims(variant: VariantConfig, recipe: Recipe) -> None:
    if isinstance(variant.claimed_difference, dict):
        labels_paths = {source.labels_path for source in recipe.sources}
        if unknown_paths := variant.claimed_difference.keys() - labels_paths:
            raise ValueError(f"`claimed` names {min(unknown_paths)!r}, which is not in recipe.data")


def _generate_trials(study_name: str, study: StudyConfig) -> Iterator[Trial]:
    trials_by_variant: dict[str, Trial] = {}
    for seed in range(study.seed_count):
        ablation = AblationInfo(study_name, REFERENCE_VARIANT, study.title, seed, study.metric)
        recipe = _apply_overrides(study.recipe, {"seed": seed})
        trial = Trial(f"{SEED_TRIAL_PREFIX}{seed}", recipe, ablation)
        trials_by_variant.setdefault(REFERENCE_VARIANT, trial)
        yield trial

    for index, (name, variant) in enumerate(study.variants.items(), study.seed_count):
        if name in trials_by_variant or name.startswith(SEED_TRIAL_PREFIX):
            raise ValueError(f"the variant name {name!r} is reserved; choose another")
        if variant.baseline not in trials_by_variant:
            raise ValueError(
                f"{name}: `against` is {variant.baseline!r}; expected an earlier variant"
            )
        baseline = trials_by_variant[variant.baseline]
        try:
            recipe = _apply_overrides(baseline.recipe, variant.overrides)
            _validate_schedule(recipe)
            _validate_claims(variant, recipe)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        ablation = AblationInfo(
            study=study_name,
            variant=name,
            title=variant.title,
            index=index,
            metric=study.metric,
            baseline=variant.baseline,
            note=variant.note,
        )
        weights_trial = None
        if _overrides_only_decoding(variant.overrides):
            weights_trial = baseline.weights_trial or baseline
        trials_by_variant[name] = Trial(name, recipe, ablation, weights_trial)
        yield trials_by_variant[name]


def _overrides_only_decoding(overrides: dict[str, Any]) -> bool:
    return set(overrides) == {"model"} and set(overrides["model"]) == {"decoding"}


def _apply_overrides(recipe: Recipe, overrides: dict[str, Any]) -> Recipe:
    merged = merge_settings(msgspec.to_builtins(recipe), overrides)
    return msgspec.convert(merged, Recipe, strict=False)
