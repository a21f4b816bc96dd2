"""Chooses who analyses the report, and asks them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from orchestrator.adapters.models.providers import providers_of
from orchestrator.adapters.sources.protocol import clean_title
from orchestrator.core.checks import shell
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.output import useful_part
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.run.analysis.answers import answer_schema, read_answer
from orchestrator.run.analysis.dry_runs import DryRuns, input_digest
from orchestrator.run.analysis.excerpt import excerpt
from orchestrator.run.analysis.gathered import priority_for, with_items
from orchestrator.run.analysis.privacy import ReportPrivacy, with_public_names
from orchestrator.run.analysis.ranking import MOST_LINES, rank_by_rules
from orchestrator.run.analysis.reports import Report
from orchestrator.run.analysis.tried import TriedPriority, without_tried
from orchestrator.run.consulting import Adviser, Consultant
from orchestrator.run.readiness import require_agent
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Stage
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact
from orchestrator.system.resources import render
from orchestrator.system.text import title_of

MAX_PROMPT_CHARACTERS = 300_000
_EARLIER_CHARACTERS = 8000
_TOPIC_CHARACTERS = 4000
_MOST_TRIED = 40
_RECENT_DAYS = 7
_MOST_BY_RULES = 5
_MOST_OPEN_PULLS = 100


@dataclass(frozen=True)
class _Analyst:
    adviser: Adviser
    sees_the_code: bool = False


def analyze(
    consultant: Consultant,
    memory: RunMemory,
    report: Report,
    privacy: ReportPrivacy,
    commit: str | None,
    tried: Sequence[TriedPriority] = (),
    dry_runs: DryRuns | None = None,
) -> Analysis:
    """`commit` is the code that an agent may read. With no model or agent, plain rules rank."""
    project, config = consultant.project, consultant.project.config
    why_private, *earlier = [privacy.admit(each) for each in (report, *report.earlier)]
    if why_private:
        project.notify(f"{report.name} is private, since {why_private}. It is not quoted.")

    def analysed_by(analyst: _Analyst | None) -> Analysis:
        if analyst is None:
            return _ranked_by_rules(report, config.branch_prefix)
        is_private = bool(why_private) or any(earlier)
        is_private |= not all(place.item.is_public for place in report.items)
        prompt = _prompt(project, memory, report, commit, tried, is_private, analyst.sees_the_code)
        asked = input_digest(prompt, report, commit, analyst.adviser.name, config)
        if dry_runs and (previewed := dry_runs.analysis_of(asked)):
            consultant.journal.record(Stage(f"Taking the dry run's analysis of {report.name}"))
            analysis = previewed
        else:
            analysis = _ask(consultant, analyst.adviser, report, prompt)
        if dry_runs:
            dry_runs.keep(consultant.journal, asked, analysis)
        return analysis

    if config.analyze_command:
        analysis = analysed_by(_Analyst(_analyze_command(consultant, report)))
    else:
        analysis = providers_of(project, "analyze").use(
            lambda model: analysed_by(
                _Analyst(consultant.model("analyze", model, answer_schema()))
            ),
            lambda: analysed_by(_the_agent(consultant, commit)),
        )
    priorities = tuple(with_items(priority, report) for priority in analysis.priorities)
    analysis = replace(analysis, priorities=priorities)
    private = PrivateText(project, commit or project.git.commit_of("HEAD"))
    analysis = with_public_names(analysis, private, config.branch_prefix)
    analysis, refusals = without_tried(analysis, tried)
    for refusal in refusals if analysis.priorities else ():
        project.notify(refusal)
    return replace(
        analysis,
        report=report.name,
        quotable=why_private is None,
        report_digest=report.digest,
        report_day=report.day.isoformat(),
    )


def _ask(consultant: Consultant, adviser: Adviser, report: Report, prompt: str) -> Analysis:
    config = consultant.project.config
    consultant.journal.record(Stage(f"Analysing {report.name} with {adviser.name}"))

    def read(answer: str, last_try: bool) -> Analysis:
        must_cite = not config.analyze_command
        return read_answer(answer, report.lines, config.branch_prefix, must_cite)

    return replace(consultant.consult("analyze", adviser, prompt, read), source=adviser.name)


def _ranked_by_rules(report: Report, branch_prefix: str) -> Analysis:
    if len(report.lines) > MOST_LINES:
        raise BadInput(
            f"{report.name} has more than {MOST_LINES:,} lines, too many for the plain rules.",
            "Shorten it, or set up an agent or a provider's key to analyse it.",
        )
    if any(path.suffix.lower() in (".csv", ".tsv") for path in report.paths):
        raise BadInput(
            f"{report.name} holds a CSV table, and the plain rules read only Markdown and text.",
            "Write it as a Markdown table, or set up an agent or a provider's key to analyse it.",
        )
    # Items keep the order that their sources gave them, after what plain text calls for.
    places = [place for place in report.items if place.item.key][:_MOST_BY_RULES]
    text = report.lines[: places[0].lines.start - 1] if places else report.lines
    ranked = rank_by_rules(text, branch_prefix)
    why = "By plain rules: its source lists it near the top."
    listed = (priority_for(place, report, branch_prefix, why) for place in places)
    priorities = (*ranked.priorities, *listed)
    return replace(ranked, priorities=priorities, why_nothing="" if places else ranked.why_nothing)


def _the_agent(consultant: Consultant, commit: str | None) -> _Analyst | None:
    project = consultant.project
    try:
        require_agent(project)
    except BadEnvironment as unavailable:
        project.notify(f"{unavailable.problem} No API key serves either, so plain rules rank.")
        return None
    agent = consultant.agent_for_a_model("analyze", commit or project.head())
    return _Analyst(agent, sees_the_code=True)


def _analyze_command(consultant: Consultant, report: Report) -> Adviser:
    project, journal, deadline = consultant.project, consultant.journal, consultant.budget.deadline
    paths = report.paths
    if not paths:
        copy = f"analyze/{PurePosixPath(report.name).name}"
        journal.log(copy, "\n".join(report.lines) + "\n")
        paths = (journal.log_path(copy),)
    line = f"{project.config.analyze_command} {shlex.join(map(str, paths))}"

    def ask(prompt: str, log: str) -> str:
        finished = process.run(
            shell(line),
            cwd=project.root,
            env={**project.variables, "COMPOUND_PHASE": "analyze"},
            timeout=min(project.config.agent_timeout_minutes * 60, deadline.seconds_left()),
            stdin=redact(prompt),
        )
        journal.log(f"{log}/answer.md", finished.output)
        if not finished.ok:
            ending = "timed out" if finished.timed_out else f"exited with {finished.status}"
            raise BadEnvironment(
                f"analyzeCommand {ending}:\n{useful_part(finished.output, 1000)}",
                f"Try it by hand in the repository's root: {line}",
            )
        return finished.stdout

    return Adviser("analyzeCommand", ask)


def _prompt(
    project: Project,
    memory: RunMemory,
    report: Report,
    commit: str | None,
    tried: Sequence[TriedPriority],
    private: bool,
    sees_the_code: bool,
) -> str:
    shown = excerpt(report.lines, MAX_PROMPT_CHARACTERS)
    if shown.notice:
        project.notify(f"{report.name} is too long for the model. {shown.notice}")
    commit = commit or project.git.commit_of("HEAD")
    return render(
        "run/analysis/analyze",
        name=report.name,
        report=shown.text,
        earlier=[
            (other, excerpt(other.lines, _EARLIER_CHARACTERS).text) for other in report.earlier
        ],
        private=private,
        has_items=any(place.item.key for place in report.items),
        open_pulls=[clean_title(title) for title in report.open_pulls[:_MOST_OPEN_PULLS]],
        sees_the_code=sees_the_code,
        branch_prefix=project.config.branch_prefix,
        tried=[_describe(each) for each in tried if each.is_ours][:_MOST_TRIED],
        recent=_recent_prds(project, commit or "HEAD"),
        brief=memory.for_topic(shown.text[:_TOPIC_CHARACTERS], commit).text if commit else "",
    )


def _describe(tried: TriedPriority) -> str:
    lines = [f"- {shorten(one_line(tried.title), 200)} ({tried.branch}): {tried.outcome}"]
    return "\n  ".join([*lines, *(shorten(one_line(said), 500) for said in tried.details[:4])])


def _recent_prds(project: Project, commit: str) -> list[str]:
    """The titles of last week's PRDs. By commit date, since a clone resets file times."""
    git = project.git
    options = (f"--since={_RECENT_DAYS}.days", "--diff-filter=A", "--name-only", "--format=")
    added = git.ask("log", *options, commit, "--", "tasks/prd-*.md")
    texts = (git.read(commit, path) or "" for path in (added or "").split("\n")[:20] if path)
    return [title for text in texts if (title := title_of(text))]
