"""Everything that a journal can say. A tag is the `event` of a line in journal.jsonl.

A new field needs a default, so that the journals on users' disks still open.
"""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from orchestrator.state.analysis import Analysis
from orchestrator.system.records import UnixTime

Seconds = Annotated[float, Meta(ge=0, le=1e12)]
CommitId = Annotated[str, Meta(pattern="^[0-9a-f]+$")]

CommandName = Literal[
    "run", "loop", "review", "prove", "analyze", "plan", "memory", "skills verify", "doctor"
]
EndReason = Literal[
    "complete", "blocked", "stuck", "limit", "idle", "continued", "interrupted", "error"
]
PlanOrigin = Literal["run", "checkout", "review"]
"""A run's plan lives on its branch, the checkout's is the user's, and a review's lists repairs."""
RejectionKind = Literal[
    # The attempt never reached the gate.
    "timeout",
    "crash",
    "blocked",
    "disputed",
    "unreadable",
    "size",
    "conflict",
    # A step of the gate turned it down.
    "no finding",
    "no change",
    "private",
    "secret",
    "outside",
    "setup",
    "check",
    "verify",
    "expectations",
    # It landed, and the last verification took it back.
    "undo",
]
Loss = Literal["fails", "is skipped", "is gone"]
Doubt = Literal[
    "no change",
    "empty",
    "weak tests",
    "flaky proof",
    "passed before",
    "no proof",
    "no suite",
    "tests changed",
    "not reached",
]
"""Why a done task's evidence is not enough for its kind. `state/draft_reasons.py` has the words."""


class Grade(StrEnum):
    """How much is known of a done task, best first."""

    PROVEN = "proven"
    CHECKED = "checked"
    NEEDS_REVIEW = "needs review"
    UNVERIFIED = "unverified"


class Event(Struct, frozen=True, kw_only=True, tag_field="event", tag="unknown"):
    """The journal fills in these fields. An event of a later release is read as this class."""

    at: UnixTime = 0
    """Only for showing, since a clock can be set back. Order by `seq`, measure with `elapsed`."""
    worked: Seconds = 0
    """The working time since the event before."""
    seq: int = 0
    elapsed: float = 0
    """The run's working time up to here."""


# One command's work on a run.


class Allowance(Struct, frozen=True):
    """Why a run may spend. Its budget starts anew with each allowance that it has not had."""

    kind: Literal["report", "carried", "review", "retry"]
    id: str = ""
    """Tells one report, one further night or one round of review from another."""


class Started(Event, frozen=True, tag="started"):
    command: CommandName
    pid: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    unrecorded_seconds: Seconds = 0
    """How long a killed command worked after its last event."""
    tool: str = ""
    version: str = ""
    allowance: Allowance | None = None
    night: str | None = None
    """The runs of one night share one limit on money."""
    iterations: int | None = None
    """The N of `compound loop N`."""
    prompt: str = ""
    """The digest of the prompt of `loop --prompt`."""
    scripted: bool = False
    publishes: bool | None = None
    pull_request: int | None = None
    directory: str = ""
    """The checkout that the command was typed in."""


class Resumed(Event, frozen=True, tag="resumed"):
    """A command adds to a run without working on it, as `publish` does."""


class Ended(Event, frozen=True, tag="ended"):
    reason: EndReason
    why: str
    fix: str = ""


# Progress.


class Stage(Event, frozen=True, tag="stage"):
    text: str


class Preparing(Event, frozen=True, tag="preparing"):
    commit: CommitId


class SentBack(Event, frozen=True, tag="sent_back"):
    phase: str
    why: str
    last: bool


class Waiting(Event, frozen=True, tag="waiting"):
    why: str
    until: UnixTime


class FellBack(Event, frozen=True, tag="fell_back"):
    """The `fallbackTool` does the rest of this command's work on the run."""

    to: str
    instead_of: str


class Denied(Event, frozen=True, tag="denied"):
    """What an agent was not allowed to do in one call."""

    subject: str
    """The task's id, or else the phase."""
    steps: tuple[str, ...]


# Calls of an agent or a model. The last event of each call says what it cost.


class Spending(Event, frozen=True, tag="spending"):
    call: str
    by: str = ""
    estimate_usd: float = 0
    streamed: bool = True
    """It tells its usage as it works, so it can be ended at the limit."""


class Called(Spending, frozen=True, tag="called"):
    cost_usd: float | None = None
    """As the service reported it."""
    phase: str = ""
    task: str | None = None
    seconds: float = 0
    trouble: str | None = None


# The steps before the loop.


class Analysed(Event, frozen=True, tag="analysed"):
    analysis: Analysis
    shared: Analysis
    """What may be published of it."""
    report_option: str | None = None


class SourcesFailed(Event, frozen=True, tag="sources_failed"):
    """The night went on without them."""

    problems: tuple[str, ...]


class Previewed(Event, frozen=True, tag="previewed"):
    """A dry run's analysis, which a run on the same input takes over."""

    input_digest: str
    analysis: Analysis


class Passage(Struct, frozen=True):
    """What a report says around the lines that one priority cites."""

    cited: tuple[int, ...]
    text: str


class Cited(Event, frozen=True, tag="cited"):
    """What an analysis cited, since the report may be gone or changed when it is needed."""

    report_digest: str
    quotes: dict[str, str]
    """By line number."""
    passages: tuple[Passage, ...] = ()


class PrdWritten(Event, frozen=True, tag="prd_written"):
    text: str
    plan: str = ""
    """The JSON that the answer ended in, which is not yet checked."""


class Planned(Event, frozen=True, tag="planned"):
    origin: PlanOrigin
    branch: str
    path: str
    text: str
    tasks: int
    documents: dict[str, str]


class Branched(Event, frozen=True, tag="branched"):
    name: str
    base: CommitId
    """Where the run's own work starts."""
    fork: CommitId
    """Where the branch leaves the default one."""


class BlindSpots(Struct, frozen=True):
    """Where a broken test could go unseen."""

    red_checks: tuple[str, ...] = ()
    """They fail, and may be suites."""
    runs_no_test: bool = False
    files: tuple[str, ...] = ()
    """Some of the test files on which no check reports."""


class BaselineTaken(Event, frozen=True, tag="baseline"):
    commit: CommitId
    green: tuple[str, ...]
    red: dict[str, str]
    """The output of each check that failed before any change."""
    failing_tests: tuple[str, ...] = ()
    """The ids of the first few."""
    blind_spots: BlindSpots = BlindSpots()


# A task's way. Each of these changes where the task stands.


class TaskEvent(Event, frozen=True):
    task: str


class AttemptStarted(TaskEvent, frozen=True, tag="attempt_started"):
    title: str
    attempt: int
    log: str
    job: int = 1
    skills: dict[str, str] = {}
    """The tier of each skill in its prompt."""
    lessons: tuple[str, ...] = ()


class Answer(Struct, frozen=True):
    """What an agent says of its work. These are claims, and none of them decides anything."""

    summary: str = ""
    promised: bool = False
    blocked: str = ""
    changes_tests: str = ""
    learnings: tuple[str, ...] = ()
    skills_used: tuple[str, ...] = ()
    no_change: str = ""
    """Why the task needs no change."""


class HandedIn(TaskEvent, frozen=True, tag="handed_in"):
    answer: Answer
    complete: bool
    """The agent ended by itself and its patch is saved whole, so the gate can judge that."""
    parent: CommitId | None = None
    """None where the patch is to be tried on the branch's tip."""


class AttemptVoid(TaskEvent, frozen=True, tag="attempt_void"):
    """The trouble was not the task's, so the attempt does not count."""


class Conflicted(TaskEvent, frozen=True, tag="conflicted"):
    files: tuple[str, ...]
    log: str = ""


class Rejected(TaskEvent, frozen=True, tag="rejected"):
    kind: RejectionKind
    summary: str
    output: str = ""
    command: str = ""
    promised: bool = False
    work: str | None = None
    """The git tree that was turned down."""
    change: str | None = None
    """A digest of its diff, which stays the same when other tasks land."""
    unseen: tuple[str, ...] = ()
    """What the agent's tree held and the gate's could not."""
    log: str = ""
    broke: tuple[str, ...] = ()
    """The done tasks that it undid."""

    @property
    def is_the_agents_choice(self) -> bool:
        """With nothing new to go by, it would stop again."""
        return self.kind in ("blocked", "disputed")


class VerifyEvidence(Struct, frozen=True):
    command: str
    failed_before: bool | None
    """None if it could not be run before the change."""
    output_before: str = ""


class ChangedExpectations(Struct, frozen=True):
    """For a person to review: with the tests as they were, `command` fails."""

    reason: str
    files: tuple[str, ...]
    diff: str
    command: str
    output: str


class RetiredTest(Struct, frozen=True):
    """An old test that no longer holds, by the plan's word or for a stated reason."""

    id: str
    how: Loss


class ProvingTest(Struct, frozen=True):
    """It fails on the code before the change, and passes after it."""

    file: str
    name: str
    failure: str = ""

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))


class Survivor(Struct, frozen=True):
    """A fault in a changed line that the task's tests did not notice."""

    path: str
    line: int
    before: str
    after: str


class Probes(Struct, frozen=True):
    caught: int = 0
    survivors: tuple[Survivor, ...] = ()
    not_executed: tuple[str, ...] = ()
    """Changed files that the task's tests never load."""
    why_none: Literal["", "no faults", "no tests", "no time", "none built"] = ""

    @property
    def most_survive(self) -> bool:
        return len(self.survivors) > self.caught


class ProbesSurvived(TaskEvent, frozen=True, tag="probes_survived"):
    """The work is good enough to land, and first goes back once for stronger tests."""

    survivors: tuple[Survivor, ...]
    answer: Answer
    parent: CommitId


class FirstWorkStands(TaskEvent, frozen=True, tag="first_work_stands"):
    """The try for stronger tests came to nothing, so the work from before it is handed in."""

    why: str


class Accepted(TaskEvent, frozen=True, tag="accepted"):
    title: str
    commit: CommitId
    parent: CommitId
    grade: Grade
    files: tuple[str, ...]
    checks: dict[str, bool]
    verify: tuple[VerifyEvidence, ...]
    plan_committed: bool
    finding: str = ""
    learnings: tuple[str, ...] = ()
    skills_used: tuple[str, ...] = ()
    edited_tests: tuple[str, ...] = ()
    """Existing protected files that lost or changed lines, outside `mayChange`."""
    advanced: tuple[str, ...] = ()
    """Protected files whose new versions now belong to the reference."""
    supersedes: tuple[str, ...] = ()
    """Done tasks whose `verify` no longer holds, by plan or for a stated reason."""
    left_out: tuple[str, ...] = ()
    """Our own files that a check objected to."""
    review: ChangedExpectations | None = None
    retired: tuple[RetiredTest, ...] = ()
    proof: tuple[ProvingTest, ...] = ()
    probes: Probes | None = None
    doubt: Doubt | None = None
    no_change: str = ""
    tests_passed: int = 0
    """In the checks, on this commit."""
    failing_tests: tuple[str, ...] = ()
    """The first few old failures that are still there."""
    blind_spots: BlindSpots | None = None

    @property
    def is_only_a_finding(self) -> bool:
        return bool(self.finding) and not self.files


class Landed(TaskEvent, frozen=True, tag="landed"):
    commit: CommitId
    grade: Grade


class Withdrawn(TaskEvent, frozen=True, tag="withdrawn"):
    """The branch did not take its commit, or no longer has it."""


class Blocked(TaskEvent, frozen=True, tag="blocked"):
    why: str
    fingerprint: str
    patch: str | None = None


class Reopened(TaskEvent, frozen=True, tag="reopened"):
    hint: str = ""


# A loop on one prompt, which has no plan and no tasks.


class PromptGiven(Event, frozen=True, tag="prompt_given"):
    title: str
    base: CommitId


class TurnEnded(Event, frozen=True, tag="turn_ended"):
    log: str
    seconds: Seconds
    answer: Answer
    kind: RejectionKind | None = None
    """Set if its promise did not hold."""
    objection: str = ""
    output: str = ""


class PromptCommitted(Event, frozen=True, tag="prompt_committed"):
    branch: str
    commit: CommitId
    parent: CommitId
    files: tuple[str, ...]
    checks: dict[str, bool]
    changed_tests: tuple[str, ...] = ()
    reason: str = ""
    """The agent's, for changing them."""


# Proof.


class Flaky(Event, frozen=True, tag="flaky"):
    command: str
    tests: tuple[str, ...] = ()
    """With none, the command as a whole is flaky."""


class TakingBack(Event, frozen=True, tag="taking_back"):
    commit: CommitId
    parent: CommitId
    tasks: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The task that undid another, and then those that stand on it."""
    broke: str
    summary: str
    output: str


class TakenBack(Event, frozen=True, tag="taken_back"):
    pass


class Rechecked(Event, frozen=True, tag="rechecked"):
    commit: CommitId
    broken: dict[str, str]
    """The failing command of each done task that somebody else's commit broke."""


# The second opinion.


class ClaimedTest(Struct, frozen=True):
    """The reviewer says that this command shows a criterion."""

    task: str
    criterion: int
    """It counts from 1."""
    command: str


class ClaimedFinding(Struct, frozen=True):
    task: str
    title: str
    command: str


class ReviewAnswered(Event, frozen=True, tag="review_answered"):
    """What the reviewer claims. The test files that it added are saved as a patch."""

    commit: CommitId
    tool: str
    summary: str = ""
    criteria: tuple[ClaimedTest, ...] = ()
    findings: tuple[ClaimedFinding, ...] = ()
    remarks: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class NotReviewed(Event, frozen=True, tag="not_reviewed"):
    commit: CommitId
    why: str
    was_asked: bool = False
    """A call was paid for, so nobody is asked about this commit again."""


class TriedFinding(Struct, frozen=True):
    """A finding, once its command has been run. It counts if it has a `repair`."""

    task: str
    title: str
    command: str
    test: str = ""
    assertion: str = ""
    is_regression: bool = False
    """Its test passes on the base."""
    repair: str = ""
    """The id of the task that is to repair it."""
    files: tuple[str, ...] = ()
    """The reviewer's test files that land with the repair."""
    why_not: str = ""
    tests: tuple[str, ...] = ()
    """The ids of all its tests that count. `test` is the first."""
    is_verify: bool = True
    """Its command can judge the repair, since it runs no test that fails for another reason."""


class FindingsTried(Event, frozen=True, tag="findings_tried"):
    """Of the latest answer."""

    findings: tuple[TriedFinding, ...]


class Criterion(Struct, frozen=True):
    task: str
    number: int
    text: str
    command: str = ""
    tests: tuple[str, ...] = ()
    """The ids of the tests that passed. With none, it was not checked."""
    why_not: str = ""

    @property
    def is_shown(self) -> bool:
        return bool(self.tests)


class CriteriaTried(Event, frozen=True, tag="criteria_tried"):
    """It ends the review."""

    commit: CommitId
    criteria: tuple[Criterion, ...]


# The pull request.


class Described(Event, frozen=True, tag="described"):
    path: str
    has_forge: bool


class Published(Event, frozen=True, tag="published"):
    commit: CommitId
    number: int
    url: str
    state: str
    draft: bool


# What went into the memory and the skill store.


class Learned(Event, frozen=True, tag="learned"):
    lessons: tuple[str, ...]


class Fixed(Event, frozen=True, tag="fixed"):
    of: str
    """The task's id."""
    commit: CommitId
    diffs: dict[str, str]
    """By error, the change that fixed it."""


class SkillMoved(Event, frozen=True, tag="skill_moved"):
    name: str
    before: str | None = field(name="from")
    to: str
    why: str | None


class SkillsApplied(Event, frozen=True, tag="skills_applied"):
    names: tuple[str, ...]
