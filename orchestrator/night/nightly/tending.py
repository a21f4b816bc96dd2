"""`compound review`: keeps each open pull request fit to merge, and answers its reviewers.

All that it must remember is on the pull request, so any machine can take the next turn.
"""

from dataclasses import replace

from orchestrator.adapters.forge.protocol import ForgeUnavailable
from orchestrator.night.nightly.outcome import Outcome, Tended
from orchestrator.night.nightly.survey import Survey
from orchestrator.night.nightly.visit import PushedMeanwhile, Visit
from orchestrator.state.record import has_block
from orchestrator.system.errors import BadInput, CompoundError


def tend_all(survey: Survey, outcome: Outcome, number: int | None = None) -> None:
    """One pull request's trouble keeps no other from its turn, unless it is the forge's."""
    project = survey.night.project
    for pull in (ours.pull for ours in survey.open if not ours.record):
        if has_block(pull.body):
            project.notify(
                f"{pull.url} is left alone: its hidden block is damaged, or from a newer compound. "
                "Restore the text from its edit history, or upgrade."
            )
    chosen = [ours for ours in survey.open if ours.record and number in (None, ours.pull.number)]
    if number is not None and not chosen:
        raise BadInput(
            f"#{number} is no open pull request of compound's in {survey.forge.name}.",
            "`compound review` alone tends all that are.",
        )
    for ours in chosen if survey.is_current else ():
        pull, fate = ours.pull, survey.fates[ours.pull.number]
        try:
            if not survey.vouches_for(pull):
                project.notify(
                    f"{pull.url} is left alone: its author is not known to have write access."
                )
                continue
            try:
                tended = Visit(survey, ours, outcome).make()
            except PushedMeanwhile:
                project.notify(f"Somebody pushed to {pull.branch}. The repairs go on top of that.")
                tended = Visit(survey, ours, outcome).make()
        except CompoundError as error:
            outcome.failures.append(error)
            project.notify(f"{pull.url} could not be tended. {error.problem}")
            if isinstance(error, ForgeUnavailable):
                return
            needs = (f"It could not be tended. {error.problem.splitlines()[0]}",)
            tended = Tended(pull.number, pull.url, fate.priority, pull.draft, (), needs, True)
        outcome.tended.append(tended)
        survey.fates[pull.number] = replace(fate, needs=tended.needs, draft=tended.draft)
        survey.save()
