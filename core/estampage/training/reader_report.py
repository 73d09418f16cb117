"""What fine-tuning a reader produces. Unlike training, this module does not import PyTorch."""

import msgspec

DEFAULT_MINUTES = 10
READER_DIRECTORY = "reader"  # in the run directory; it exists only if the new model is better


class ReaderReport(msgspec.Struct, frozen=True, rename="camel"):
    """The outcome of fine-tuning.

    Attributes:
        training_line_count: The lines that were trained on.
        validation_line_count: The lines that were held back.
        base_cer: The base model's CER on the latter, in percent.
        tuned_cer: The fine-tuned model's.
        is_better: Whether the fine-tuned model makes fewer errors, and so was kept.
    """

    training_line_count: int
    validation_line_count: int
    base_cer: float
    tuned_cer: float
    is_better: bool

    def format_card(self, base_name: str) -> str:
        """Return the Markdown model card of a model that was fine-tuned from `base_name`."""
        return (
            "---\npipeline_tag: image-to-text\n---\n\n"
            "# A fine-tuned Estampage reader\n\n"
            f"Fine-tuned from `{base_name}`, whose terms apply, on {self.training_line_count} "
            f"lines. On {self.validation_line_count} held-back lines, the CER fell from "
            f"{self.base_cer}% to {self.tuned_cer}%.\n\n"
            "Its language model has the character n-grams of the transcriptions, from which parts "
            "of their text can be recovered.\n"
        )
