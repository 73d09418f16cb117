"""The part of `estampage train` that fine-tunes a sign classifier."""

from collections.abc import Callable
from pathlib import Path

from estampage.training.signs.fine_tuning import SignPlan
from estampage.training.trainer import train_model

SIGNS_DIRECTORY = "signs"  # in the run directory


def fine_tune_signs(
    plan: SignPlan, run_directory: Path, print_message: Callable[[str], None]
) -> Path | None:
    """Train, and report the accuracy before and after.

    Args:
        plan: The run.
        run_directory: The parent of `SIGNS_DIRECTORY`.
        print_message: Prints one line.

    Returns:
        The fine-tuned model's directory, or None if it is worse than the base model.
    """
    base_model = str(plan.recipe.initial_model)
    print_message(
        f"Fine-tuning {base_model}, for up to {plan.recipe.schedule.max_minutes:g} minutes. "
        f"Signs to train on: {plan.sign_count}. New characters: {len(plan.new_characters)}."
    )
    model_directory = train_model(plan.recipe, run_directory / SIGNS_DIRECTORY, Path())
    base_accuracy = plan.compute_accuracy(base_model)
    tuned_accuracy = plan.compute_accuracy(model_directory)
    if base_accuracy is None or tuned_accuracy is None:
        print_message("No signs could be held back, so there is no before and after.")
        return model_directory
    print_message(
        f"Top-1 accuracy on the held-back signs: {base_accuracy} before, {tuned_accuracy} after."
    )
    if tuned_accuracy < base_accuracy:
        print_message(f"That is worse, so keep {base_model}, or label more signs.")
        return None
    return model_directory
