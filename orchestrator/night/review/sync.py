"""Asks the forge what became of our pull requests."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.adapters.forge.protocol import (
    Forge,
    ForgeUnavailable,
    Person,
    PullRequest,
    Remark,
)
from orchestrator.night.delivery.dead_ends import DeadEnd, fetch_dead_ends
from orchestrator.night.delivery.description import has_our_marks
from orchestrator.night.delivery.unopened import Unopened, find_unopened
from orchestrator.night.forge_access import is_by_insider
from orchestrator.night.night import Night
from orchestrator.night.review import feedback
from orchestrator.night.review.metric_effects import ErrorCounter, effect_of
from orchestrator.night.review.remarks import is_answer, objections, quoted
from orchestrator.run.analysis.reports import ReportFolder
from orchestrator.run.loop.titles import without_prefix
from orchestrator.state.draft_reasons import TasksNotDone
from orchestrator.state.pull_requests import (
    PullRequestState,
    load_pull_requests,
    save_pull_requests,
)
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.system.errors import BadEnvironment

_MOST_READ_AT_ONCE = 30
_NEVER_READ = -1


@dataclass(frozen=True)
class OwnPullRequest:
    pull: PullRequest
    record: PullRequestRecord | None
    """None if compound-product opened it, or a person has removed its hidden block."""


class PullRequestSync:
    def __init__(self, night: Night) -> None:
        self.night = night
        self.open: list[OwnPullRequest] = []
        self.pulls = {saved.number: saved for saved in load_pull_requests(night.project.state_dir)}
        self.is_current = False
        self.unopened: list[Unopened] = []
        """Work that is pushed, and has no pull request yet."""
        self._errors = ErrorCounter(night.project)

    @cached_property
    def report_folder(self) -> ReportFolder:
        return ReportFolder(self.night.project, self.night.base if self.night.remote else None)

    @property
    def forge(self) -> Forge:
        assert self.night.forge
        return self.night.forge

    def refresh(self, keep: bool = True, must_succeed: bool = False) -> None:
        """If the forge cannot be reached, the list that was saved last time is used.

        With `keep`, the new list is saved, and the memory and the skills learn from it.
        """
        if self.night.forge is None:
            return
        try:
            self._refresh(keep)
        except BadEnvironment as error:
            if must_succeed:
                raise
            instead = "compound uses the list of pull requests that it saved last time."
            self.night.project.notify(f"{error.problem} {instead}")
            if self.night.remote:
                self.unopened = find_unopened(self.night.remote, None, tidy=False)
        finally:
            if keep and self.pulls:
                self.save()

    def save(self) -> None:
        save_pull_requests(self.night.project.state_dir, self.pulls.values())

    def _refresh(self, learn: bool) -> None:
        pulls = {pull.number: pull for pull in self.forge.pulls("open")}
        pulls |= {pull.number: pull for pull in self.forge.pulls("closed")}
        for number in [n for n, saved in self.pulls.items() if saved.state == "open"]:
            if pull := pulls.get(number) or self.forge.get(number):
                pulls[number] = pull
            else:
                del self.pulls[number]
        latest_first = sorted(pulls.values(), key=lambda pull: -pull.updated_at)
        found = list(filter(None, map(self.recognise, latest_first)))
        changed = [ours for ours in found if self.note(ours) and ours.pull.state != "open"]
        self.open = [ours for ours in found if ours.pull.state == "open"]
        self.open.sort(key=lambda ours: ours.pull.number)
        for ours in changed[:_MOST_READ_AT_ONCE]:
            self._read_decision(ours, learn)
        if self.night.remote:
            self.unopened = find_unopened(self.night.remote, self.forge, tidy=learn)
        self.is_current = True

    def open_what_was_pushed(self) -> None:
        """If the forge refuses, that stops the night: new work would only be refused too."""
        if not (self.is_current and self.unopened):
            return
        project = self.night.project
        for proposal in (waiting.proposal for waiting in self.unopened):
            try:
                pull = self.forge.publish(proposal)
            except ForgeUnavailable as outage:
                project.notify(f"{outage.problem} The next night tries {proposal.branch} again.")
            except BadEnvironment as error:
                error.fix += (
                    f" An earlier night's work waits on {proposal.branch}, so nothing new is paid "
                    "for until its pull request is open or that branch is deleted."
                )
                raise
            else:
                project.notify(f"Opened {pull.url} for the work on {pull.branch}.")
        self.refresh()

    def look_up(self, branch: str) -> None:
        with suppress(BadEnvironment):
            if (pull := self.forge.find(branch)) and (ours := self.recognise(pull)):
                self.note(ours)

    def recognise(self, pull: PullRequest) -> OwnPullRequest | None:
        """Ours may have been opened on another machine, with another person's token."""
        record = split_record(pull.body)[1]
        record = record if record and record.branch == pull.branch else None
        prefix = self.night.project.config.branch_prefix
        was_ours = pull.number in self.pulls and self.pulls[pull.number].url == pull.url
        is_marked = was_ours or has_our_marks(pull.title, pull.body)
        looks_ours = pull.branch.startswith(prefix) and is_marked
        if pull.from_elsewhere or not (record or looks_ours) or self.vouches_for(pull) is False:
            return None
        return OwnPullRequest(pull, record)

    def note(self, ours: OwnPullRequest) -> bool:
        """Updates its state. Returns whether it has changed since its remarks were last read."""
        pull, record = ours.pull, ours.record
        known = self.pulls.get(pull.number) or PullRequestState(
            pull.number, "", "", "", pull.state, False, 0, updated_at=_NEVER_READ
        )
        decided_at = pull.decided_at or known.decided_at or time.time()
        reasons = record.why_draft if record else ()
        # Another machine may have finished the tasks that were open at our last review.
        needs = (n for n in known.needs if n in reasons or not isinstance(n, TasksNotDone))
        vouched = known.vouched or bool(self.vouches_for(pull))
        commit = record.commit if record and vouched else None
        saved = replace(
            known,
            url=pull.url,
            branch=pull.branch,
            priority=record.priority if record else without_prefix(pull.title),
            state=pull.state,
            draft=pull.draft,
            opened_at=pull.opened_at or known.opened_at or time.time(),
            decided_at=None if pull.state == "open" else decided_at,
            needs=tuple(needs) if pull.state == "open" else (),
            report_digest=record.report_digest if record else "",
            items=record.items if record else known.items,
            vouched=vouched,
            commit=commit or "",
            updated_at=known.updated_at if known.state == pull.state else _NEVER_READ,
        )
        effect = self._errors.effect_of(saved)
        effect = effect or effect_of(self.night, self.report_folder, saved, record)
        self.pulls[pull.number] = replace(saved, effect=effect)
        return saved.updated_at != pull.updated_at

    def _read_decision(self, ours: OwnPullRequest, learn: bool) -> None:
        pull = ours.pull
        said = objections(self.remarks(pull), pull, ours.record)
        if learn and self.vouches_for(pull):
            feedback.learn(self.night.project, self.night.remote, pull, ours.record, said)
        reasons = tuple(map(quoted, said))
        saved = self.pulls[pull.number]
        self.pulls[pull.number] = replace(saved, reasons=reasons, updated_at=pull.updated_at)

    def remarks(self, pull: PullRequest) -> list[Remark]:
        """Those of people with write access and of the named bots, and our own answers."""
        found = []
        for remark in self.forge.reviews.remarks(pull.number):
            if self._is_reviewer(remark.author) or (
                remark.author == pull.author and is_answer(remark)
            ):
                found.append(remark)
            elif remark.author.is_bot and is_answer(remark):  # A CI job's token may have sent it.
                found.append(replace(remark, text=remark.text.rstrip().rpartition("\n")[2]))
        return found

    def _is_reviewer(self, person: Person) -> bool:
        if not person.is_bot:
            return bool(self.forge.reviews.may_write(person))
        named = self.night.project.config.review_bots
        return _bare_login(person.login) in map(_bare_login, named)

    def vouches_for(self, pull: PullRequest) -> bool | None:
        return pull.url in self._published or is_by_insider(self.night.project, self.forge, pull)

    @cached_property
    def _published(self) -> set[str]:
        histories = (journal.history for journal in self.night.journals.newest_first())
        return {history.published.url for history in histories if history.published}

    @cached_property
    def dead_ends(self) -> list[DeadEnd]:
        return fetch_dead_ends(self.night.remote) if self.night.remote and self.night.forge else []


def _bare_login(login: str) -> str:
    return login.strip().lstrip("@").lower().removesuffix("[bot]")
