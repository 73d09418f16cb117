"""The requests of the training panel. Only a project on the user's own machine has a trainer."""

from estampage.errors import EstampageError
from estampage.projects.line_suggestions import SuggestedLine, suggest_lines
from estampage.training.project_trainer import ProjectTrainer
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import SessionRequest

SUGGESTION_COUNT = 20


class StartTrainingRequest(SessionRequest):
    """Fine-tune the reader on the project's corrections. The response is null."""


class CancelTrainingRequest(SessionRequest):
    """Stop the training run. The response is null."""


class SuggestLinesRequest(SessionRequest):
    """Get the lines to correct next, as a list of `SuggestedLine`."""


@register_handler
def list_suggested_lines(
    context: RequestContext, request: SuggestLinesRequest
) -> list[SuggestedLine]:
    """Handle a `SuggestLinesRequest`."""
    return suggest_lines(context.session.project, SUGGESTION_COUNT)


@register_handler
def start_training(context: RequestContext, request: StartTrainingRequest) -> None:
    """Handle a `StartTrainingRequest`."""
    _get_trainer(context).start_run()


@register_handler
def cancel_training(context: RequestContext, request: CancelTrainingRequest) -> None:
    """Handle a `CancelTrainingRequest`."""
    _get_trainer(context).cancel_run()


def _get_trainer(context: RequestContext) -> ProjectTrainer:
    if context.session.trainer is None:
        raise EstampageError("a shared demo does not train; run the demo on your own machine")
    return context.session.trainer
