"""One review of one pull request: repair, push, update the evidence, answer."""

from contextlib import suppress
from dataclasses import replace

from orchestrator.core.text import count, shorten
from orchestrator.night.delivery.publishing import note_published, should_be_draft
from orchestrator.night.delivery.pull_request import revised
from orchestrator.night.delivery.pursuit import RunRequest, run_priority
from orchestrator.night.delivery.recording import without_private_text
from orchestrator.night.nightly import earlier, feedback
from orchestrator.night.nightly.concerns import (
    Concerns,
    caught_up,
    fetch_ends,
    find_concerns,
    problems_left,
    proofs_of,
)
from orchestrator.night.nightly.outcome import NightOutcome, ReviewSummary
from orchestrator.night.nightly.remarks import answer, approves, objections
from orchestrator.night.nightly.repair_tasks import title_of_request
from orchestrator.night.nightly.repairs import Repairs
from orchestrator.night.nightly.survey import OwnPullRequest, PullRequestSync
from orchestrator.state.draft_reasons import (
    BrokenVerify,
    CommentsWaiting,
    DraftReason,
    RepairNotMade,
)
from orchestrator.state.events import Allowance
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import PullRequestRecord, RecordedTask, split_record
from orchestrator.system.errors import BadEnvironment, CompoundError
from orchestrator.system.redaction import redact_output

_MOST_LOGS = 4
_MOST_REPAIRS_LISTED = 40


class PushedMeanwhile(BadEnvironment):
    pass


class PullRequestRepair:
    def __init__(self, sync: PullRequestSync, ours: OwnPullRequest, outcome: NightOutcome) -> None:
        assert ours.record
        self._sync, self._night, self._outcome = sync, sync.night, outcome
        self._pull, self._record = ours.pull, ours.record
        self._published = ours.record
        self._most_rounds = self._night.project.config.max_review_rounds

    def make(self) -> ReviewSummary:
        night, pull = self._night, self._pull
        tip, base = fetch_ends(night, pull)
        self._record = caught_up(night.project, self._record, tip)
        concerns = find_concerns(self._sync, pull, tip, base)
        new = concerns.untried(self._record)
        has_news = bool(new.requests) or self._record.others != self._published.others
        # A push of ours now would part the pull request from the work that waits here.
        may_work = not night.used_up and not earlier.has_unpushed_work(night, pull.branch)
        has_round = self._record.rounds < self._most_rounds
        resumes = may_work and has_round and earlier.can_go_on(night, self._record, tip, has_news)
        made: list[RecordedTask] = []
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
        feedback.learn(night, pull, self._record, said)
        if resumes and not night.used_up:
            self._go_on_with_the_plan(new, has_news)
        return self._summary(concerns, made)

    def _repair(self, new: Concerns) -> list[RecordedTask]:
        night, record = self._night, self._record
        proofs = proofs_of(night.project, record, new.tip)
        verify = list(dict.fromkeys(line for proof in proofs for line in proof.verify))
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
            # Or a push that is always refused would be paid for on every fresh machine.
            if repairs.were_paid_for and not isinstance(error, PushedMeanwhile):
                self._record = replace(record, rounds=record.rounds + 1)
                with suppress(BadEnvironment):
                    self._revise()
            raise
        for journal in repairs.journals:
            note_published(journal, self._pull, repairs.tip)
        broken = [
            BrokenVerify(proof.id)
            for proof in proofs
            if record.others and not set(proof.verify).isdisjoint(repairs.broken)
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
        remote.push(tip, branch)

    def _update(self, concerns: Concerns, made: list[RecordedTask]) -> None:
        record = self._record
        mended = {repair.id for repair in made if repair.state == "done"}
        problems = problems_left(concerns, record, self._pull.base, mended)
        approved = record.approved
        if approves(concerns.remarks, concerns.tip):
            proofs = (*record.evidence, *record.repairs)
            approved = tuple(proof.id for proof in proofs if proof.grade == "needs review")
        repairs = tuple(
            repair
            for left, repair in enumerate(reversed((*record.repairs, *made)))
            if left < _MOST_REPAIRS_LISTED or repair.grade in ("needs review", "unverified")
        )[::-1]
        record = replace(record, repairs=repairs, problems=tuple(problems), approved=approved)
        self._record = without_private_text(record, PrivateText(self._night.project, concerns.tip))
        self._revise()

    def _revise(self) -> None:
        # As it is now: a repair takes long enough for a person to edit it.
        if self._record != self._published and (pull := self._sync.forge.get(self._pull.number)):
            draft = should_be_draft(pull, self._published, self._record)
            self._sync.forge.revise(pull, revised(pull.body, self._record), draft)
            self._pull = replace(pull, draft=draft)

    def _answer(self, concerns: Concerns) -> None:
        repairs = {repair.id: repair for repair in self._record.repairs}
        for request in (request for request in concerns.requests if request.id in repairs):
            text = redact_output(answer(request, repairs[request.id]))
            self._sync.forge.reviews.answer(self._pull.number, request.asking[0], text)

    def _go_on_with_the_plan(self, new: Concerns, has_news: bool) -> None:
        """What a person has said or pushed may be what a blocked task was waiting for."""
        night, record = self._night, self._record
        blocked = [proof.id for proof in record.evidence if proof.state == "blocked" and has_news]
        hint = " ".join(remark.text for request in new.requests for remark in request.asking)
        request = RunRequest(
            Allowance("review", str(record.rounds)), retry=blocked, hint=shorten(hint, 2000)
        )
        journal, choose = earlier.run_behind(night, record)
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
        unfinished = bool(record.problems or waiting)
        return ReviewSummary(
            pull.number,
            pull.url,
            record.priority,
            pull.draft,
            tuple(made),
            tuple(needs),
            unfinished,
        )


def _is_a_round(repairs: Repairs, new: Concerns) -> bool:
    """People's talk in which the agent found nothing to do uses up none."""
    talk = {r.id for r in new.requests if r.id.startswith("N-") and not r.asking[0].author.is_bot}
    if repairs.made:
        return not {repair.id for repair in repairs.made} <= talk & repairs.declined
    return repairs.were_paid_for


def _without_broken(record: PullRequestRecord) -> list[DraftReason]:
    return [reason for reason in record.why_draft if not isinstance(reason, BrokenVerify)]
