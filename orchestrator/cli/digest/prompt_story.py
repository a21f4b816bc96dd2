"""A `loop --prompt` as the page tells it. It has no plan, so its turns stand for the attempts."""

from dataclasses import dataclass

from orchestrator.cli.views.attempts import Attempt, AttemptOutcome
from orchestrator.state.events import PromptCommitted, PromptGiven, Rejected, TurnEnded
from orchestrator.state.journal import Journal


@dataclass(frozen=True)
class PromptStory:
    given: PromptGiven
    turns: list[Attempt]
    committed: PromptCommitted | None


def prompt_story(journal: Journal) -> PromptStory | None:
    if not (given := journal.events_of(PromptGiven)):
        return None
    ended = enumerate(journal.events_of(TurnEnded), 1)
    turns = [_as_an_attempt(turn, given[-1].title, number) for number, turn in ended]
    return PromptStory(given[-1], turns, journal.history.prompt_committed)


def _as_an_attempt(turn: TurnEnded, title: str, number: int) -> Attempt:
    outcome: AttemptOutcome = "unfinished"
    rejection, note = None, "It did not claim to be complete."
    if turn.answer.blocked:
        outcome, note = "gave up", f"The agent says: {turn.answer.blocked}"
    elif turn.kind:
        outcome = "rejected"
        rejection = Rejected("", turn.kind, turn.objection, turn.output, promised=True, at=turn.at)
    elif turn.answer.promised:
        outcome, note = "accepted", "It claimed to be complete, and nothing spoke against that."
    times = turn.at - turn.seconds, max(0, turn.elapsed - turn.seconds), turn.elapsed
    return Attempt(
        "",
        title,
        number,
        *times,
        turn.log,
        outcome=outcome,
        verdict=rejection,
        note=note,
        answer=turn.answer,
    )
