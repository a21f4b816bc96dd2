"""The `skills` group, and its commands that only report. Session hooks read their JSON."""

import click

from orchestrator.cli.commands import skills_changing
from orchestrator.cli.commands.skills_shared import project_here, read_stdin, show, show_json
from orchestrator.cli.options import json_option
from orchestrator.core.text import count, one_line, shorten
from orchestrator.learning.skills import reports
from orchestrator.learning.skills.home import is_unattended
from orchestrator.learning.skills.ladder import (
    ACTIVE,
    AUTONOMOUS_STREAK,
    AUTONOMOUS_USES,
    TRUSTED_STREAK,
    Tier,
)
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.selection import in_scope, loadable
from orchestrator.state.times import moment
from orchestrator.system.errors import BadInput

_LADDER = {
    Tier.AUTONOMOUS: (
        f"applied without asking; after {AUTONOMOUS_USES} uses, the last {AUTONOMOUS_STREAK} clean"
    ),
    Tier.TRUSTED: f"loaded when relevant; after {TRUSTED_STREAK} clean uses",
    Tier.VERIFIED: "rules are injected, procedures load by name",
    Tier.PROPOSED: "never loaded",
    Tier.REJECTED: "`restore` brings one back",
}
_MOST_LISTED = 30


@click.group(commands=skills_changing.COMMANDS, epilog="Example: compound skills status")
def skills() -> None:
    """The skills that have earned trust.

    They live in $COMPOUNDED_HOME, by default ~/.claude/compounded.
    """


@skills.command(epilog="Example: compound skills status --json")
@json_option
def status(as_json: bool) -> None:
    """Show counts by tier, USER.md's size, recent moves and rejections."""
    with open_store() as store:
        report = reports.status(store)
    if as_json:
        return show_json(report)
    lines = [f"Skills in {report.home}"]
    for tier in _LADDER:
        names = [skill.name for skill in report.skills if skill.tier == tier]
        lines.append(f"  {tier:<11}{len(names):>3}  {shorten(', '.join(names[:20]), 80)}".rstrip())
    user = report.user_md
    size = f"USER.md: {user.characters:,} of {user.limit:,} characters"
    lines += ["", user.problem or size + ("; sessions get it cut" if user.cut else "")]
    lines += _section("Recent moves", [_move(move) for move in report.moves])
    lines += _section("Rejected", [f"{r.name}: {_brief(r.why)}" for r in report.rejections])
    changed = [skill.name for skill in report.skills if skill.changed]
    lines += _section("Changed outside the store, and waiting for `approve`", changed)
    lines += _broken(report.broken)
    if not report.skills:
        lines.append(
            "\nAdd one with `compound skills propose SKILL.md`, or see `compound demo --skills`."
        )
    return show("\n".join(lines))


@skills.command("trust-status", epilog="Example: compound skills trust-status")
@click.option("--all", "everything", is_flag=True, help=f"Beyond {_MOST_LISTED} skills a tier.")
@json_option
def trust_status(everything: bool, as_json: bool) -> None:
    """Show each skill's tier, and which are about to move."""
    with open_store() as store:
        report = reports.trust_status(store)
    if as_json:
        return show_json(report)
    lines, most = [], None if everything else _MOST_LISTED
    width = max((len(skill.name) for skill in report.skills), default=0)
    for tier, meaning in _LADDER.items():
        rungs = [_rung(skill, width) for skill in report.skills if skill.tier == tier]
        lines += _section(f"{tier} ({meaning})", rungs or ["-"], most)
    near = [f"{s.name}: {s.next}" for s in report.skills if s.about_to_move]
    lines += _section("About to move", near, most) + _broken(report.broken)
    return show("\n".join(lines).lstrip())


@skills.command("show", epilog="Example: compound skills show release-notes --history")
@click.argument("name")
@click.option("--history", is_flag=True, help="Its events, in place of its text.")
@click.option("--load", is_flag=True, help="For an agent: refuse a skill that may not load here.")
@json_option
def show_skill(name: str, history: bool, load: bool, as_json: bool) -> None:
    """Show a skill's text, or its history with the evidence."""
    with open_store() as store:
        skill = store.get(name)
        text = "" if history and not as_json else store.content(skill).text
        loadable = skill.tier in ACTIVE and bool(in_scope(store, [skill], project_here))
        report = reports.in_full(store, skill, text, loadable)
    if (load or is_unattended()) and not loadable:
        why = "belongs to another project" if skill.tier in ACTIVE else f"is {skill.tier}"
        raise BadInput(f"{name} {why}, so it is not loaded.", "Go on without it.")
    if as_json:
        return show_json(report)
    show(f"{skill.tier}: {report.path}\n", err=True)
    return show("\n".join(map(_event, report.history)) if history else text.rstrip())


@skills.command(epilog="Example: compound skills context --json")
@json_option
def context(as_json: bool) -> None:
    """Show what a session here gets at its start."""
    with open_store() as store:
        report = reports.at_start(store, loadable(store, project_here))
    if as_json:
        return show_json(report)
    user = report.user_md
    title = f"USER.md (cut to {user.limit:,} characters)" if user.cut else "USER.md"
    lines = _section(title, (user.problem or user.text).splitlines(), None)
    lines += _section("Rules", [f"{r.name}: {r.text}" for r in report.rules], None)
    lines += _section("Procedures", list(map(_described, report.procedures)), None)
    return show("\n".join(lines + _broken(report.broken)).lstrip() or "Nothing.")


@skills.command(epilog='Example: compound skills relevant "draft the release notes"')
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_option
def relevant(words: tuple[str, ...], as_json: bool) -> None:
    """List the skills that would load for a prompt. With -, it is read from stdin."""
    prompt = read_stdin() if words == ("-",) else " ".join(words)
    with open_store() as store:
        report = reports.for_prompt(store, loadable(store, project_here), prompt)
    if as_json:
        return show_json(report)
    return show("\n".join(map(_described, [*report.skills, *report.rules])) or "No skill fits.")


def _section(title: str, items: list[str], most: int | None = _MOST_LISTED) -> list[str]:
    more = [f"and {len(items) - most} more"] if most and len(items) > most else []
    return [f"\n{title}", *(f"  {item}" for item in items[:most] + more)] if items else []


def _broken(broken: list[reports.BrokenSkill]) -> list[str]:
    return _section("Broken, and not loaded", [each.problem for each in broken])


def _rung(skill: reports.OutlookReport, width: int) -> str:
    kind = skill.kind + (" of one project" if skill.project else "")
    facts = f"{kind}, {count(skill.uses, 'use')}, {skill.streak} clean in a row"
    return f"{skill.name:<{width}}  {facts}" + (f"; {skill.next}" if skill.next else "")


def _move(move: reports.MoveReport) -> str:
    path = " -> ".join(str(tier) for tier in (move.before, move.to) if tier)
    return f"{moment(move.at)}  {move.name}: {path} ({_brief(move.why)})"


def _event(event: reports.EventReport) -> str:
    evidence = ", ".join(f"{key}={value}" for key, value in event.evidence.items() if value)
    return f"{moment(event.at)}  {event.event:<10} {one_line(evidence)}".rstrip()


def _described(skill: reports.SkillReport) -> str:
    return f"{skill.name} ({skill.tier} {skill.kind}): {skill.description}"


def _brief(why: str) -> str:
    return shorten(one_line(why), 160) or "no reason was kept"
