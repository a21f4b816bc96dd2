"""The `skills` commands that add a skill or move one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from orchestrator.cli.commands.skills_shared import (
    evidence_from,
    evidence_option,
    json_option,
    key_option,
    project_here,
    read_stdin,
    reason_option,
    require_person,
    show,
    show_change,
)
from orchestrator.core.text import one_line
from orchestrator.learning.skills import decisions
from orchestrator.learning.skills.folder import Content
from orchestrator.learning.skills.home import is_unattended
from orchestrator.learning.skills.ladder import Cause, Tier
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.records import Skill
from orchestrator.learning.skills.store import Change, Store
from orchestrator.system.errors import BadInput


def _change(name: str, as_json: bool, done: str, act: Callable[[Store, Skill], Change]) -> None:
    with open_store() as store:
        change = act(store, store.get(name))
    show_change(store.home, change, as_json, done)


@click.command(epilog="Example: compound skills propose release-notes/SKILL.md --project")
@click.argument("path", metavar="SKILL.md", type=click.Path(path_type=Path, readable=False))
@click.option("--approved", is_flag=True, help="The user has said yes: save it as verified.")
@click.option("--project", is_flag=True, help="It belongs to this project alone.")
@click.option("--hint", metavar="TEXT", default="", help="The kind of task to verify it against.")
@click.option("--replace", "replacing", is_flag=True, help="Replace the skill of that name.")
@click.option("--keep-both", is_flag=True, help="If its name is taken, add a number.")
@evidence_option
@json_option
def propose(
    path: Path, approved: bool, project: bool, hint: str, replacing: bool, keep_both: bool,
    evidence: tuple[str, ...], as_json: bool,
) -> None:  # fmt: skip
    """Add a skill from a file, a folder, or stdin (-)."""
    from orchestrator.learning.skills import intake
    from orchestrator.learning.skills.selection import in_scope

    if replacing and keep_both:
        raise BadInput("--replace and --keep-both contradict each other.", "Pass one of them.")
    if approved or replacing:
        require_person("propose --approved" if approved else "propose --replace")
    piped, confined, facts = str(path) == "-", is_unattended(), evidence_from(evidence)
    content = Content(read_stdin(), {}) if piped else intake.read_proposal(path)
    skill = intake.checked_skill(content, "The input" if piped else path, hint)
    skill = replace(
        skill, project=project_here().label if project or confined else None, confined=confined
    )
    with open_store(create=True) as store:
        if skill.project:  # A namesake may be this project's without having its label yet.
            in_scope(store, store.skills("name = ?", skill.name), project_here)
        if keep_both:
            skill, content = intake.beside_namesakes(store, skill, content)
        change = intake.propose(store, skill, content, hint, facts, replacing=replacing)
        if approved:
            store.checkpoint()
            approval = decisions.approve(store, store.get(skill.name), facts, skill.project)
            change = replace(approval, before=change.before)
    show_change(store.home, change, as_json, "saved")
    if change.skill.tier is Tier.PROPOSED and not (as_json or confined):
        show(f"It is not loaded until `compound skills approve {skill.name}`.", err=True)


@click.command(epilog="Example: compound skills approve release-notes")
@click.argument("name")
@click.option("--project", is_flag=True, help="It belongs to this project alone.")
@click.option("--everywhere", is_flag=True, help="It applies in every project.")
@evidence_option
@json_option
def approve(
    name: str, project: bool, everywhere: bool, evidence: tuple[str, ...], as_json: bool
) -> None:
    """Accept a proposal, or an edit made outside the store.

    What a run proposed or the verifier passed then applies everywhere, unless you pass --project.
    """
    require_person("approve")
    if project and everywhere:
        raise BadInput("--project and --everywhere contradict each other.", "Pass one of them.")
    facts, scope = evidence_from(evidence), project_here().label if project else None
    _change(
        name,
        as_json,
        "approved",
        lambda store, skill: decisions.approve(store, skill, facts, scope, everywhere),
    )


@click.command(epilog="Example: compound skills use release-notes --evidence commit=4f2a9c1")
@click.argument("name")
@click.option("--blocked", is_flag=True, help="The work ended blocked, which breaks the streak.")
@key_option
@evidence_option
@json_option
def use(
    name: str, blocked: bool, key: str | None, evidence: tuple[str, ...], as_json: bool
) -> None:
    """Record a clean use."""
    require_person("use")
    facts, once = evidence_from(evidence), one_line(key or "") or None
    _change(
        name,
        as_json,
        "use recorded",
        lambda store, skill: decisions.use(store, skill, facts, once, not blocked),
    )


@click.command(epilog='Example: compound skills correct release-notes --reason "wrong heading"')
@click.argument("name")
@reason_option
@key_option
@evidence_option
@json_option
def correct(
    name: str, reason: str, key: str | None, evidence: tuple[str, ...], as_json: bool
) -> None:
    """Record a correction, which is one tier down."""
    facts, once = evidence_from(evidence, reason), f"corrected:{one_line(key)}" if key else None
    _change(
        name, as_json, "correction recorded",
        lambda store, skill: store.apply(skill, Cause.CORRECTED, facts, once),
    )  # fmt: skip


@click.command(epilog="Example: compound skills trust release-notes --to trusted")
@click.argument("name")
@click.option("--to", required=True, type=click.Choice(list(map(str, Tier)), case_sensitive=False))
@reason_option
@json_option
def trust(name: str, to: str, reason: str, as_json: bool) -> None:
    """Set a skill's tier."""
    require_person("trust")
    facts = evidence_from((), reason)
    _change(
        name, as_json, "set", lambda store, skill: decisions.set_tier(store, skill, Tier(to), facts)
    )


@click.command(epilog="Example: compound skills demote release-notes")
@click.argument("name")
@reason_option
@json_option
def demote(name: str, reason: str, as_json: bool) -> None:
    """Move a skill one tier down, without counting a correction."""
    facts = evidence_from((), reason)
    _change(name, as_json, "demoted", lambda store, skill: decisions.demote(store, skill, facts))


@click.command(epilog="Example: compound skills pin release-notes")
@click.argument("name")
@json_option
def pin(name: str, as_json: bool) -> None:
    """Lock a skill's tier, both ways."""
    require_person("pin")
    _change(name, as_json, "locked", lambda store, skill: decisions.set_pin(store, skill, True))


@click.command(epilog="Example: compound skills unpin release-notes")
@click.argument("name")
@json_option
def unpin(name: str, as_json: bool) -> None:
    """Let a skill move again."""
    require_person("unpin")
    _change(name, as_json, "unlocked", lambda store, skill: decisions.set_pin(store, skill, False))


@click.command(epilog="Example: compound skills restore release-notes")
@click.argument("name")
@json_option
def restore(name: str, as_json: bool) -> None:
    """Make a rejected skill a proposal again."""
    require_person("restore")
    _change(name, as_json, "restored", lambda store, skill: decisions.restore(store, skill, {}))
