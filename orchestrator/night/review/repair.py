"""`compound review`: keeps each open pull request fit to merge, and answers its reviewers.

All that it must remember is on the pull request, so any machine can take the next turn.
"""

from contextlib import suppress
from dataclasses import replace

from orchestrator.adapters.forge.protocol import ForgeUnavailable
from orchestrator.core.text import count, shorten
from orchestrator.night import earlier_runs
from orchestrator.night.delivery.branches import places_for, usual_own_paths
from orchestrator.night.delivery.description import revised
from orchestrator.night.delivery.hidden_block import without_private_text
from orchestrator.night.delivery.priority import Choose, RunRequest, run_priority
from orchestrator.night.delivery.publishing import note_published, should_be_draft
from orchestrator.night.delivery.size import ChangeSize, size_between
from orchestrator.night.delivery.unpushed import is_on_a_runner, keep_unpushed
from orchestrator.night.night import Night
from orchestrator.night.outcome import NightOutcome, ReviewSummary
from orchestrator.night.preflight import ci_not_seen
from orchestrator.night.review import feedback
from orchestrator.night.review.concerns import (
    Concerns,
    caught_up,
    done_tasks,
    fetch_ends,
    find_concerns,
    problems_left,
)
from orchestrator.night.review.remarks import answer, approves, objections
from orchestrator.night.review.repair_tasks import Repairs, title_of_request
from orchestrator.night.review.sync import OwnPullRequest, PullRequestSync
from orchestrator.run.analysis.answers import read_saved_analysis
from orchestrator.state.draft_reasons import (
    BrokenVerify,
    CommentsWaiting,
    DraftReason,
    RepairNotMade,
    ReviewFailed,
)
from orchestrator.state.events import Allowance, Grade
from orchestrator.state.journal import Journal
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import PullRequestRecord, RecordedTask, has_block, split_record
from orchestrator.state.second_opinion import is_reviewers_task
from orchestrator.system.errors import BadEnvironment, BadInput, CompoundError
from orchestrator.system.files import to_json
from orchestrator.system.redaction import redact_output

_MOST_LOGS = 4
_MOST_REPAIRS_LISTED = 40


class PushedMeanwhile(BadEnvironment):
    """Somebody pushed to the branch while its repairs were being made."""


def review_all(sync: PullRequestSync, outcome: NightOutcome, number: int | None = None) -> None:
    """An error in one pull request does not stop the others, unless the forge is down."""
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
                review = PullRequestRepair(sync, ours, outcome).run()
            except PushedMeanwhile:
                project.notify(f"Somebody pushed to {pull.branch}. The repairs go on top of that.")
                review = PullRequestRepair(sync, ours, outcome).run()
        except CompoundError as error:
            outcome.failures.append(error)
            project.notify(f"{pull.url} could not be tended. {error.problem}")
            if isinstance(error, ForgeUnavailable):
                return
            needs = (ReviewFailed(error.problem.splitlines()[0]),)
            review = ReviewSummary(
                pull.number, pull.url, saved.priority, pull.draft, needs=needs, unfinished=True
            )
        outcome.reviews.append(review)
        sync.pulls[pull.number] = replace(saved, needs=review.needs, draft=review.draft)
        sync.save()


class PullRequestRepair:
    """One review of one pull request: repair, push, update the evidence, answer."""

    def __init__(self, sync: PullRequestSync, ours: OwnPullRequest, outcome: NightOutcome) -> None:
        assert ours.record
        self._sync, self._night, self._outcome = sync, sync.night, outcome
        self._pull, self._record = ours.pull, ours.record
        self._published = ours.record
        self._most_rounds = self._night.project.config.max_review_rounds

    def run(self) -> ReviewSummary:
        night, pull = self._night, self._pull
        tip, base = fetch_ends(night, pull)
        self._record = caught_up(night.project, self._record, tip)
        concerns = find_concerns(self._sync, pull, tip, base)
        new = concerns.untried(self._record)
        has_news = bool(new.requests) or self._record.others != self._published.others
        # Pushing a repair would make the pull request diverge from work that is not pushed yet.
        may_work = not night.used_up and not earlier_runs.has_unpushed_work(night, pull.branch)
        has_round = self._record.rounds < self._most_rounds
        resumes = may_work and has_round and _can_go_on(night, self._record, tip, has_news)
        made: list[RecordedTask] = []
        if night.remote and (resumes or (new and may_work and has_round)):
            night.remote.rehearse_push(tip)
        if new and may_work and has_round:
            made = self._repair(new)
        elif resumes:
            self._record = replace(self._record, rounds=self._record.rounds + 1)
        elif self._most_rounds and not has_round:
            why = f"This pull request has had its {count(self._most_rounds, 'round')} of repair."
            made = [
                RecordedTask(r.id, "blocked", None, title_of_request(r), said=why)
                for r in new.requests
            ]
        self._update(concerns, made)
        self._answer(concerns)
        said = objections(concerns.remarks, pull, self._record)
        feedback.learn(night.project, night.remote, pull, self._record, said)
        if resumes and not night.used_up:
            self._go_on_with_the_plan(new, has_news)
        return self._summary(concerns, made)

    def _repair(self, new: Concerns) -> list[RecordedTask]:
        night, record = self._night, self._record
        done = done_tasks(night.project, record, new.tip)
        verify = list(dict.fromkeys(line for recorded in done for line in recorded.verify))
        logs = {c.name: self._sync.forge.checks.output(c) for c in new.failing[:_MOST_LOGS]}
        repairs = Repairs(night, self._pull, new.tip, verify, record.red_checks)
        try:
            if new.conflict:
                repairs.merge(new.conflict)
            if (logs or new.requests) and not night.used_up:
                repairs.mend(new.tip, logs, new.requests)
            if repairs.tip != new.tip:
                self._push(new.tip, repairs.tip)
        except CompoundError as error:
            # The round counts, or a push that is always refused would be paid for every night.
            if repairs.were_paid_for and not isinstance(error, PushedMeanwhile):
                self._record = replace(record, rounds=record.rounds + 1)
                with suppress(BadEnvironment):
                    self._revise()
            raise
        for journal in repairs.journals:
            note_published(journal, self._pull, repairs.tip)
        broken = [
            BrokenVerify(recorded.id)
            for recorded in done
            if record.others and not set(recorded.verify).isdisjoint(repairs.broken)
        ]
        self._record = replace(
            record,
            commit=repairs.tip,
            rounds=record.rounds + _is_a_round(repairs, new),
            why_draft=tuple(dict.fromkeys([*_without_broken(record), *broken])),
        )
        return repairs.made

    def _push(self, start: str, tip: str) -> None:
        remote, branch = self._night.remote, self._pull.branch
        assert remote
        now = self._sync.forge.get(self._pull.number)
        if now is None or now.state != "open":  # A push could bring a deleted branch back.
            raise BadEnvironment(f"{self._pull.url} was closed meanwhile, so nothing is pushed.")
        if remote.fetch(branch) != start:
            raise PushedMeanwhile(
                f"{branch} keeps moving.", "The next review takes the work along."
            )
        try:
            remote.push(tip, branch)
        except BadEnvironment as error:
            if is_on_a_runner():
                error.fix += f" {keep_unpushed(remote.project, branch, start, tip)}"
            raise

    def _update(self, concerns: Concerns, made: list[RecordedTask]) -> None:
        record = self._record
        mended = {repair.id for repair in made if repair.state == "done"}
        problems = problems_left(concerns, record, self._pull.base, mended)
        approved = record.approved
        if approves(concerns.remarks, concerns.tip):
            done = (*record.evidence, *record.repairs)
            approved = tuple(
                recorded.id for recorded in done if recorded.grade == Grade.NEEDS_REVIEW
            )
        repairs = tuple(
            repair
            for left, repair in enumerate(reversed((*record.repairs, *made)))
            if left < _MOST_REPAIRS_LISTED or repair.grade in (Grade.NEEDS_REVIEW, Grade.UNVERIFIED)
        )[::-1]
        record = replace(record, repairs=repairs, problems=tuple(problems), approved=approved)
        self._record = without_private_text(record, PrivateText(self._night.project, concerns.tip))
        self._revise()

    def _revise(self) -> None:
        # The text is fetched again, since a person may have edited it during the repair.
        if self._record != self._published and (pull := self._sync.forge.get(self._pull.number)):
            draft = should_be_draft(pull, self._published, self._record)
            self._sync.forge.revise(pull, revised(pull.body, self._record, self._size()), draft)
            self._pull = replace(pull, draft=draft)

    def _size(self) -> ChangeSize | None:
        project, tip = self._night.project, self._record.commit
        if not (tip and (fork := project.git.ask("merge-base", self._night.base, tip))):
            return None
        return size_between(project.git, fork, tip, usual_own_paths(project, self._record.branch))

    def _answer(self, concerns: Concerns) -> None:
        repairs = {repair.id: repair for repair in self._record.repairs}
        for request in (request for request in concerns.requests if request.id in repairs):
            text = redact_output(answer(request, repairs[request.id]))
            self._sync.forge.reviews.answer(self._pull.number, request.asking[0], text)

    def _go_on_with_the_plan(self, new: Concerns, has_news: bool) -> None:
        """What a person has said or pushed may be what a blocked task was waiting for."""
        night, record = self._night, self._record
        journal, choose = _run_behind(night, record)
        blocked = [
            recorded.id
            for recorded in record.evidence
            if recorded.state == "blocked" and has_news
            # The test of a finding stays on the machine that found it.
            if recorded.id in journal.history.tasks or not is_reviewers_task(recorded.id)
        ]
        hint = " ".join(remark.text for request in new.requests for remark in request.asking)
        request = RunRequest(
            Allowance("review", str(record.rounds)), retry=blocked, hint=shorten(hint, 2000)
        )
        self._outcome.add(run_priority(night, journal, request, choose))
        if pull := self._sync.forge.get(self._pull.number):
            self._pull, self._record = pull, split_record(pull.body)[1] or record

    def _summary(self, concerns: Concerns, made: list[RecordedTask]) -> ReviewSummary:
        record, pull = self._record, self._pull
        unresolved = {remark.id for remark in concerns.remarks if not remark.resolved}
        needs = record.reasons_for_draft + [
            RepairNotMade(repair.title, repair.said)
            for repair in record.repairs
            if repair.state != "done" and repair.id in unresolved
        ]
        waiting = concerns.untried(record).requests
        if waiting:
            needs.append(CommentsWaiting(len(waiting)))
        if concerns.ci.is_blind:
            needs.append(ci_not_seen(concerns.ci.unseen))
        unfinished = bool(record.problems or waiting)
        return ReviewSummary(
            pull.number,
            pull.url,
            record.priority,
            pull.draft,
            tuple(made),
            tuple(needs),
            unfinished,
            concerns.ci.unseen,
        )


def _is_a_round(repairs: Repairs, new: Concerns) -> bool:
    """General comments by people, in which the agent found nothing to do, use up no round."""
    talk = {r.id for r in new.requests if r.id.startswith("N-") and not r.asking[0].author.is_bot}
    if repairs.made:
        return not {repair.id for repair in repairs.made} <= talk & repairs.declined
    return repairs.were_paid_for


def _without_broken(record: PullRequestRecord) -> list[DraftReason]:
    return [reason for reason in record.why_draft if not isinstance(reason, BrokenVerify)]


def _can_go_on(night: Night, record: PullRequestRecord, tip: str, has_news: bool) -> bool:
    """Whether a review should work on the plan itself. Runs of this machine go on by themselves."""
    states = {recorded.state for recorded in record.evidence}
    if earlier_runs.journal_on(night, record.branch):
        return has_news and "blocked" in states
    plan = night.project.relative(places_for(night.project, record.branch).plan)
    has_plan = bool(plan and night.project.git.read(tip, plan))
    return has_plan and ("todo" in states or (has_news and "blocked" in states))


def _run_behind(night: Night, record: PullRequestRecord) -> tuple[Journal, Choose | None]:
    """The run's journal, or a new one that takes the analysis and the plan from the branch."""
    if journal := earlier_runs.journal_on(night, record.branch):
        return journal, None
    project = night.project
    name = project.display(places_for(project, record.branch).analysis)
    text = project.git.read(record.commit or "", name)
    text = text or to_json({"priority_item": record.priority})
    analysis = read_saved_analysis(text, f"{record.branch}:{name}", project.config.branch_prefix)
    return night.journals.start(), lambda run: analysis.on_branch(record.branch)
