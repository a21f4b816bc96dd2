"""`compound review`: keeps each open pull request fit to merge, and answers its reviewers.

All that it must remember is on the pull request, so any machine can take the next turn.
"""

from dataclasses import replace

from orchestrator.adapters.forge.protocol import ForgeUnavailable
from orchestrator.night.nightly.outcome import NightOutcome, ReviewSummary
from orchestrator.night.nightly.survey import PullRequestSync
from orchestrator.night.nightly.visit import PullRequestRepair, PushedMeanwhile
from orchestrator.state.draft_reasons import ReviewFailed
from orchestrator.state.record import has_block
from orchestrator.system.errors import BadInput, CompoundError


def review_all(sync: PullRequestSync, outcome: NightOutcome, number: int | None = None) -> None:
    """One pull request's trouble keeps no other from its turn, unless it is the forge's."""
    project = sync.night.project
    for pull in (ours.pull for ours in sync.open if not ours.record):
        if has_block(pull.body):
            project.notify(
                f"{pull.url} is left alone: its hidden block is damaged, or from a newer compound. "
                "Restore the text from its edit history, or upgrade."
            )
    chosen = [ours for ours in sync.open if ours.record and number in (None, ours.pull.number)]
    if number is not None and not chosen:
        raise BadInput(
            f"#{number} is no open pull request of compound's in {sync.forge.name}.",
            "`compound review` alone tends all that are.",
        )
    for ours in chosen if sync.is_current else ():
        pull, saved = ours.pull, sync.pulls[ours.pull.number]
        try:
            if not sync.vouches_for(pull):
                project.notify(
                    f"{pull.url} is left alone: its author is not known to have write access."
                )
                continue
            try:
                review = PullRequestRepair(sync, ours, outcome).make()
            except PushedMeanwhile:
                project.notify(f"Somebody pushed to {pull.branch}. The repairs go on top of that.")
                review = PullRequestRepair(sync, ours, outcome).make()
        except CompoundError as error:
            outcome.failures.append(error)
            project.notify(f"{pull.url} could not be tended. {error.problem}")
            if isinstance(error, ForgeUnavailable):
                return
            needs = (ReviewFailed(error.problem.splitlines()[0]),)
            review = ReviewSummary(
                pull.number, pull.url, saved.priority, pull.draft, (), needs, True
            )
        outcome.reviews.append(review)
        sync.pulls[pull.number] = replace(saved, needs=review.needs, draft=review.draft)
        sync.save()
