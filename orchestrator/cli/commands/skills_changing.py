"""The `skills` commands that add a skill, move one, or carry the store in an archive."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import msgspec

from orchestrator.cli.commands.skills_shared import (
    evidence_from,
    evidence_option,
    key_option,
    project_here,
    read_stdin,
    reason_option,
    require_person,
    show,
    show_change,
    show_json,
)
from orchestrator.cli.options import FILE, json_option, this_project
from orchestrator.core.text import count, one_line
from orchestrator.learning.skills import changes, reports
from orchestrator.learning.skills.archive import exported, write_archive
from orchestrator.learning.skills.database import Skill
from orchestrator.learning.skills.folder import SkillContent
from orchestrator.learning.skills.home import find_home, is_unattended
from orchestrator.learning.skills.importing import import_archive
from orchestrator.learning.skills.ladder import Cause, Tier
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.selection import in_scope
from orchestrator.learning.skills.store import SkillChange, SkillStore
from orchestrator.system.errors import BadInput


@click.command(epilog="Example: compound skills propose release-notes/SKILL.md --project")
@click.argument("path", metavar="SKILL.md", type=FILE)
@click.option("--approved", is_flag=True, help="The user has said yes: save it as verified.")
@click.option("--project", is_flag=True, help="It belongs to this project alone.")
@click.option("--hint", metavar="TEXT", default="", help="The kind of task to verify it against.")
@click.option("--replace", "replacing", is_flag=True, help="Replace the skill of that name.")
@click.option("--keep-both", is_flag=True, help="If its name is taken, add a number.")
@click.option("--force", is_flag=True, help="You have read it: save it although the scan objects.")
@evidence_option
@json_option
def propose(
    path: Path,
    approved: bool,
    project: bool,
    hint: str,
    replacing: bool,
    keep_both: bool,
    force: bool,
    evidence: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a skill from a file, a folder, or stdin (-)."""
    if replacing and keep_both:
        raise BadInput("--replace and --keep-both contradict each other.", "Pass one of them.")
    for option, given in (("--approved", approved), ("--replace", replacing), ("--force", force)):
        if given:
            require_person(f"propose {option}")
    piped, confined, facts = str(path) == "-", is_unattended(), evidence_from(evidence)
    content = SkillContent(read_stdin(), {}) if piped else changes.read_proposal(path)
    skill = changes.checked_skill(content, "The input" if piped else path, hint, force)
    skill = replace(
        skill, project=project_here().label if project or confined else None, confined=confined
    )
    with open_store(create=True) as store:
        if skill.project:  # A namesake may be this project's without having its label yet.
            in_scope(store, store.skills("name = ?", skill.name), project_here)
        if keep_both:
            skill, content = changes.beside_namesakes(store, skill, content)
        change = changes.propose(store, skill, content, hint, facts, replacing=replacing)
        if force:
            changes.note_forced(store, skill)
        if approved:
            store.checkpoint()
            approval = changes.approve(store, store.get(skill.name), facts, skill.project)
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
        lambda store, skill: changes.approve(store, skill, facts, scope, everywhere),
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
        lambda store, skill: changes.use(store, skill, facts, once, not blocked),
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
    """Record a correction, which moves a skill one tier down."""
    facts, once = evidence_from(evidence, reason), f"corrected:{one_line(key)}" if key else None
    _change(
        name,
        as_json,
        "correction recorded",
        lambda store, skill: store.apply(skill, Cause.CORRECTED, facts, once),
    )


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
        name, as_json, "set", lambda store, skill: changes.set_tier(store, skill, Tier(to), facts)
    )


@click.command(epilog="Example: compound skills demote release-notes")
@click.argument("name")
@reason_option
@json_option
def demote(name: str, reason: str, as_json: bool) -> None:
    """Move a skill one tier down, without counting a correction."""
    facts = evidence_from((), reason)
    _change(name, as_json, "demoted", lambda store, skill: changes.demote(store, skill, facts))


@click.command(epilog="Example: compound skills pin release-notes")
@click.argument("name")
@json_option
def pin(name: str, as_json: bool) -> None:
    """Lock a skill's tier, both ways."""
    require_person("pin")
    _change(name, as_json, "locked", lambda store, skill: changes.set_pin(store, skill, True))


@click.command(epilog="Example: compound skills unpin release-notes")
@click.argument("name")
@json_option
def unpin(name: str, as_json: bool) -> None:
    """Let a skill move again."""
    require_person("unpin")
    _change(name, as_json, "unlocked", lambda store, skill: changes.set_pin(store, skill, False))


@click.command(epilog="Example: compound skills restore release-notes")
@click.argument("name")
@json_option
def restore(name: str, as_json: bool) -> None:
    """Make a rejected skill a proposal again."""
    require_person("restore")
    _change(name, as_json, "restored", lambda store, skill: changes.restore(store, skill, {}))


@click.command(epilog="Example: compound skills verify release-notes")
@click.argument("name")
@click.option("--task", metavar="TEXT", help="Describe a finished task, in place of a search.")
@json_option
def verify(name: str, task: str | None, as_json: bool) -> None:
    """Have a model judge a proposal against a finished task.

    It takes the best match among this project's runs and commits. A pass lets the skill load in
    this project, and a fail rejects it. Unless a pass counts, the exit status is 1.
    """
    require_person("verify")
    # This loads all that a run needs, which the hooks' commands should not wait for.
    from orchestrator.run.skill_verifier import verify_alone

    judged = verify_alone(this_project(), name, task)
    change, verdict, doubt = judged.change, judged.verdict, judged.doubt
    if as_json:
        report = msgspec.to_builtins(reports.of_change(find_home(), change))
        show_json(report | vars(verdict) | {"doubt": doubt})
    else:
        show_change(find_home(), change, as_json, verdict.verdict)
    if doubt:
        show(
            f'The pass does not count: {doubt}. It said: "{verdict.reason_text}"\n'
            f"Read the skill, and if it is good: compound skills approve {name}",
            err=True,
        )
    sys.exit(1 if verdict.failed or doubt else 0)


@click.command(epilog="Example: compound skills export skills.tar.gz")
@click.argument("path", type=FILE)
@click.option("--force", is_flag=True, help="Write over a file that is there.")
@click.option("--include-pending", is_flag=True, hidden=True, expose_value=False)
@json_option
def export(path: Path, force: bool, as_json: bool) -> None:
    """Write every skill, with pins and history, and USER.md to an archive."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder.", f"Name a file, such as {path / 'skills.tar.gz'}.")
    if path.exists() and not force:
        raise BadInput(f"{path} exists.", "Name another file, or pass --force.")
    with open_store() as store:
        (files, number), broken = exported(store), reports.broken(store)
    write_archive(path, files)
    for skill in broken:
        show(f"Left out: {skill.problem}", err=True)
    if as_json:
        show_json({"path": str(path.absolute()), "exported": number, "broken": broken})
    else:
        show(f"Wrote {count(number, 'skill')} to {path}.")


@click.command("import", epilog="Example: compound skills import skills.tar.gz --keep-trust")
@click.argument("path", type=FILE)
@click.option("--keep-trust", is_flag=True, help="It is your own: keep tiers, pins and history.")
@json_option
def import_(path: Path, keep_trust: bool, as_json: bool) -> None:
    """Add an archive's skills, as proposals.

    If the scan refuses a part of it, the rest still comes in and the exit status is 1.
    """
    require_person("import")
    home = find_home()
    result = import_archive(home, path, keep_trust)
    lines = [f"{name}: imported ({tier})" for name, tier in result.imported.items()]
    lines += [
        f"{a} is taken by another text: the archive's is {b}" for a, b in result.renamed.items()
    ]
    lines += [f"{name}: history added" for name in result.merged]
    lines += [f"{count(len(result.unchanged), 'skill')} already here"] if result.unchanged else []
    for file in result.written:
        waits = "" if Path(file) in (home.user_file, home.config_file) else ", which is not in use"
        lines.append(f"Wrote {file}{waits}")
    if as_json:
        show_json(result)
    else:
        show("\n".join(lines) or "Nothing was imported.")
    for name, why in result.refused.items():
        show(f"Refused {name}: {why}", err=True)
    if not (keep_trust or as_json) and Tier.PROPOSED in result.imported.values():
        show(
            "Read each with `show`, then `approve` it. "
            "If the archive is your own, import it again with --keep-trust.",
            err=True,
        )
    sys.exit(1 if result.refused else 0)


def _change(
    name: str, as_json: bool, done: str, act: Callable[[SkillStore, Skill], SkillChange]
) -> None:
    with open_store() as store:
        change = act(store, store.get(name))
    show_change(store.home, change, as_json, done)


COMMANDS = (
    propose,
    approve,
    use,
    correct,
    trust,
    demote,
    pin,
    unpin,
    restore,
    verify,
    export,
    import_,
)
