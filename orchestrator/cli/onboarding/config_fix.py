"""The user's side of `doctor --fix`: its questions, the change that it shows, and writing it."""

import difflib
import os
import select
import stat
import sys

import click

from orchestrator.adapters.forge.discovery import confirmed_remote
from orchestrator.cli.console import safe, say, tell
from orchestrator.cli.run_display import journals_of
from orchestrator.core.files import replace_file
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.night.delivery.branches import starting_point
from orchestrator.run.readiness import require_agent
from orchestrator.run.run import running
from orchestrator.run.setup.fixing import ConfigFix, ConfigFixer, try_config
from orchestrator.state.events import Started
from orchestrator.system.errors import BadAnswer, BadEnvironment
from orchestrator.system.files import read_text, to_bytes
from orchestrator.system.project import Project

_SECONDS_FOR_A_PIPED_ANSWER = 30
_LONGEST_ANSWER = 100


def fix_config(project: Project) -> None:
    """Raises unless the config works in the end."""
    name, text = project.display(project.config_path or project.root / CONFIG_NAME), _text(project)
    commit = starting_point(project, confirmed_remote(project))
    tell("Trying the config in a fresh tree…")
    trial = try_config(project, commit)
    if trial.needs_no_fix:
        say(f"There is nothing to fix: the checks pass and notice broken source; {trial.summary}.")
        return
    tell(trial.in_words)
    fix = _proposed(project, commit, ConfigFix(text, trial))
    if fix is None:
        say(f"The agent found nothing better, so {name} stays as it is; {trial.summary}.")
        return
    say(f"\nUnder this config {fix.trial.summary}. Broken source fails the tests.")
    if fix.trial.failures:
        say(fix.trial.failures)
    old_lines = text.splitlines() if project.config_path else []
    say("\n".join(difflib.unified_diff(old_lines, fix.text.splitlines(), name, name, lineterm="")))
    if not _agrees(f"Write this to {name}?"):
        raise BadEnvironment(
            f"{name} is unchanged, since the answer was not yes.",
            "Make the change above yourself, or run `compound doctor --fix` again in a terminal.",
        )
    if _text(project) != text:
        raise BadEnvironment(
            f"{name} was changed in the meantime, and is left as it is.",
            "Make the change above yourself, or run `compound doctor --fix` again.",
        )
    path = (project.root / name).resolve()
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    replace_file(path, to_bytes(fix.text), mode)
    say(f"Wrote {name}.\nNext: compound doctor")


def _text(project: Project) -> str:
    path = project.config_path or project.root / CONFIG_NAME
    return read_text(path, keep_bom=True) if path.exists() else "{}\n"


def _proposed(project: Project, commit: str, current: ConfigFix) -> ConfigFix | None:
    require_agent(project)
    with running(project, journals_of(project).start(), Started("doctor")) as run:
        try:
            fixer = ConfigFixer(run, commit, current, lambda act: _agrees(f"May compound {act}?"))
            return fixer.fix()
        except BadAnswer as error:
            failure = BadEnvironment(f"The config is unchanged: {error.problem}", error.fix)
    raise failure  # Outside the run, or the digest would report it as a night's failure.


def _agrees(question: str) -> bool:
    """No answer is a no. It reads byte by byte, since a buffer would hide a piped answer to the
    next question from `select`."""
    click.echo(safe(f"{question} [y/N] ", sys.stderr), nl=False, err=True)
    line, is_a_terminal = b"", os.isatty(0)
    seconds = None if is_a_terminal else _SECONDS_FOR_A_PIPED_ANSWER
    while sys.stdin and len(line) < _LONGEST_ANSWER and select.select([0], [], [], seconds)[0]:
        if (byte := os.read(0, 1)) in (b"", b"\n"):
            break
        line += byte
    agrees = line.strip().lower() in (b"y", b"yes")
    if not is_a_terminal:
        tell("yes" if agrees else "no")
    return agrees
