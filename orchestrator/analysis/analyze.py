"""Chooses who analyses the report, and asks them."""

import shlex
import time
from dataclasses import replace

from orchestrator import process
from orchestrator.analysis.answers import answer_schema, read_analysis
from orchestrator.analysis.priorities import Analysis
from orchestrator.analysis.reports import Report
from orchestrator.analysis.rules import rank_by_rules
from orchestrator.errors import BadEnvironment, InvalidAnswer
from orchestrator.gate.output import useful_part
from orchestrator.loop.consult import Ask, agent_asker, consult
from orchestrator.loop.driver import require_agent
from orchestrator.loop.run import Run
from orchestrator.models import configured_model
from orchestrator.models.protocol import Model
from orchestrator.redaction import redact
from orchestrator.templating import render
from orchestrator.text import shorten, title_of

MAX_PROMPT_CHARACTERS = 300_000
_LONGEST_LINE = 4000
_RECENT_DAYS = 7


def analyze(run: Run, report: Report, commit: str | None) -> Analysis:
    """`commit` is the code that an agent may read. With no model or agent, plain rules rank."""
    config = run.project.config
    source = _source(run, report, commit)
    if source is None:
        analysis = rank_by_rules(report.lines, config.branch_prefix)
    else:
        name, ask = source
        run.journal.record("stage", text=f"Analysing {report.name} with {name}")
        must_cite = not config.analyze_command

        def read(answer: str, last_try: bool) -> Analysis:
            return read_analysis(answer, report.lines, config.branch_prefix, must_cite)

        analysis = consult(run, "analyze", name, ask, _prompt(run, report), read)
        analysis = replace(analysis, source=name)
    return replace(analysis, report=report.name, quotable=report.quotable)


def _source(run: Run, report: Report, commit: str | None) -> tuple[str, Ask] | None:
    project = run.project
    if project.config.analyze_command:
        return "analyzeCommand", _command_asker(run, report)
    # Only its own entry: "default" names a model of the agent's, which an API may not know.
    if model := configured_model(project.variables, project.config.models.get("analyze")):
        return model.name, _model_asker(run, model)
    try:
        require_agent(project)
    except BadEnvironment as unavailable:
        project.notify(f"{unavailable.problem} No API key is set either, so plain rules rank.")
        return None
    return f"the agent ({run.agent.name})", agent_asker(run, "analyze", commit or project.head())


def _command_asker(run: Run, report: Report) -> Ask:
    project = run.project
    line = f"{project.config.analyze_command} {shlex.join(map(str, report.paths))}"

    def ask(prompt: str, log: str) -> str:
        finished = process.run(
            process.shell(line),
            cwd=project.root,
            env={**project.variables, "COMPOUND_PHASE": "analyze"},
            timeout=min(project.config.agent_timeout_minutes * 60, run.workspace.seconds_left()),
            stdin=redact(prompt),
        )
        run.journal.log(f"{log}/answer.md", finished.output)
        if not finished.ok:
            ending = "timed out" if finished.timed_out else f"exited with {finished.status}"
            raise BadEnvironment(
                f"analyzeCommand {ending}:\n{useful_part(finished.output, 1000)}",
                f"Try it by hand in the repository's root: {line}",
            )
        return finished.stdout

    return ask


def _model_asker(run: Run, model: Model) -> Ask:
    def ask(prompt: str, log: str) -> str:
        run.check_time_and_money()
        run.journal.log(f"{log}/prompt.md", prompt)
        started = time.monotonic()
        completion = model.complete(redact(prompt), answer_schema())
        run.journal.record(
            "called",
            phase="analyze",
            by=model.name,
            seconds=time.monotonic() - started,
            cost_usd=completion.cost_usd,
            trouble=completion.cut_short,
        )
        run.journal.log(f"{log}/answer.md", completion.text)
        if completion.cut_short:
            raise InvalidAnswer(f"The answer was cut short ({completion.cut_short}).")
        return completion.text

    return ask


def _prompt(run: Run, report: Report) -> str:
    numbered, size = [], 0
    for number, line in enumerate(report.lines, 1):
        if size > MAX_PROMPT_CHARACTERS:
            run.project.notify(f"{report.name} is long: the model reads up to line {number - 1}.")
            break
        numbered.append(f"{number}| {shorten(line, _LONGEST_LINE)}")
        size += len(numbered[-1])
    return render(
        "analyze",
        name=report.name,
        report="\n".join(numbered),
        private=not report.quotable,
        branch_prefix=run.project.config.branch_prefix,
        recent=_recent_prds(run),
    )


def _recent_prds(run: Run) -> list[str]:
    """The titles of last week's PRDs. By commit date, since a clone resets file times."""
    git = run.project.git
    added = git.ask(
        "log", f"--since={_RECENT_DAYS}.days", "--diff-filter=A", "--name-only", "--format=",
        "HEAD", "--", "tasks/prd-*.md",
    )  # fmt: skip
    texts = (git.read("HEAD", path) or "" for path in (added or "").split("\n")[:20] if path)
    return [title for text in texts if (title := title_of(text))]
