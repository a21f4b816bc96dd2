"""What the `skills` commands have in common."""

import json
import sys
from pathlib import Path

import click
import msgspec

from orchestrator.core.secrets import mask_outside_a_run
from orchestrator.core.text import count, one_line, printable, shorten
from orchestrator.learning.skills.home import SkillHome, is_unattended
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.reports import of_change
from orchestrator.learning.skills.selection import in_scope
from orchestrator.learning.skills.store import SkillChange
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.files import MAX_FILE_BYTES, decode_prose
from orchestrator.system.identity import Identity, identify

evidence_option = click.option(
    "--evidence", metavar="KEY=VALUE", multiple=True, help="Kept with the event, such as pr=12."
)
reason_option = click.option("--reason", metavar="TEXT", default="", help="Kept with the event.")
key_option = click.option(
    "--key", metavar="TEXT", help="Record it once, however often this key is given."
)


def show(text: str, err: bool = False) -> None:
    """What the store holds was scanned on its way in, so only known secrets need masking."""
    encoding = (sys.stderr if err else sys.stdout).encoding
    safe = printable(mask_outside_a_run(text, Path()))
    click.echo(safe.encode(encoding, "replace").decode(encoding), err=err)


def show_json(value: object) -> None:
    click.echo(json.dumps(msgspec.to_builtins(value), indent=2))


def show_change(home: SkillHome, change: SkillChange, as_json: bool, done: str) -> None:
    skill, standing = change.skill, change.skill.standing
    if as_json:
        return show_json(of_change(home, change))
    if change.why and change.before:
        said, facts = f"{change.before} -> {skill.tier}", [change.why]
    else:
        said = done if change.recorded else "nothing to do"
        facts = [skill.tier, count(standing.uses, "use"), *(["pinned"] if standing.pinned else [])]
    if skill.project:
        with open_store(home) as store:
            is_here = in_scope(store, store.skills("name = ?", skill.name), project_here)
        facts.append(f"only for {'this' if is_here else 'another'} project")
    return show(f"{skill.name}: {said} ({', '.join(facts)})")


def evidence_from(pairs: tuple[str, ...], reason: str = "") -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise BadInput(f"--evidence {wrong[0]!r} has no `=`.", "Write it as KEY=VALUE.")
    given = dict(pair.split("=", 1) for pair in pairs) | ({"reason": reason} if reason else {})
    return {
        one_line(k): shorten(one_line(mask_outside_a_run(v, Path())), 500) for k, v in given.items()
    }


def require_person(command: str) -> None:
    if is_unattended():
        raise BadEnvironment(
            f"`compound skills {command}` can raise trust, so an unattended agent may not run it.",
            "A person can run it in a terminal. An agent reports <skill-used> or <learning>.",
        )


def project_here() -> Identity:
    return identify(Path.cwd())


def read_stdin() -> str:
    return decode_prose(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "The input")
