"""The `skills` commands that take an archive or a model."""

import sys
from pathlib import Path

import click

from orchestrator.cli.commands.skills_shared import (
    json_option,
    require_person,
    show,
    show_change,
    show_json,
)
from orchestrator.core.text import count
from orchestrator.learning.skills import reports
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.ladder import Tier
from orchestrator.learning.skills.opening import open_store
from orchestrator.system.errors import BadInput

_PATH = click.Path(path_type=Path, readable=False)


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
    from orchestrator.cli.console import this_project
    from orchestrator.run.loop.verifying_alone import verify_alone

    judged = verify_alone(this_project(), name, task)
    change, verdict, doubt = judged.change, judged.verdict, judged.doubt
    if as_json:
        show_json(reports.of_change(find_home(), change) | vars(verdict) | {"doubt": doubt})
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
@click.argument("path", type=_PATH)
@click.option("--force", is_flag=True, help="Write over a file that is there.")
@click.option("--include-pending", is_flag=True, hidden=True, expose_value=False)
@json_option
def export(path: Path, force: bool, as_json: bool) -> None:
    """Write every skill, with pins and history, and USER.md to an archive."""
    from orchestrator.learning.skills.archive import write_archive
    from orchestrator.learning.skills.exporting import exported

    if path.is_dir():
        raise BadInput(f"{path} is a folder.", f"Name a file, such as {path / 'skills.tar.gz'}.")
    if path.exists() and not force:
        raise BadInput(f"{path} exists.", "Name another file, or pass --force.")
    with open_store() as store:
        (files, number), broken = exported(store), reports.broken(store)
    write_archive(path, files)
    for skill in broken:
        show(f"Left out: {skill['problem']}", err=True)
    if as_json:
        show_json({"path": str(path.absolute()), "exported": number, "broken": broken})
    else:
        show(f"Wrote {count(number, 'skill')} to {path}.")


@click.command("import", epilog="Example: compound skills import skills.tar.gz --keep-trust")
@click.argument("path", type=_PATH)
@click.option("--keep-trust", is_flag=True, help="It is your own: keep tiers, pins and history.")
@json_option
def import_(path: Path, keep_trust: bool, as_json: bool) -> None:
    """Add an archive's skills, as proposals.

    If the scan refuses a part of it, the rest still comes in and the exit status is 1.
    """
    require_person("import")
    from orchestrator.learning.skills.importing import import_archive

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
        show_json(vars(result))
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
