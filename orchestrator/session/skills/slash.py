"""The store's slash commands. Only a person can type one, and no model or shell sees it."""

from __future__ import annotations

import os
import re
import shlex

from orchestrator.core import places
from orchestrator.core.errors import StoreRefused
from orchestrator.core.text import shorten
from orchestrator.session.replies import Event, Reply, instead_of_command
from orchestrator.session.skills import client, wording
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.skills.loading import LOAD_COMMAND, loadable_skill
from orchestrator.session.skills.notes import Notes

COMMANDS = (
    "status", "trust-status", "propose", "approve", "verify", "use", "correct", "trust", "demote",
    "pin", "unpin", "restore", "export", "import",
)  # fmt: skip
STORE_COMMAND = re.compile(rf"(?:compound:)?({'|'.join(COMMANDS)})(?!\S)")
_ONLY_READ = ("status", "trust-status", "export")
_JUDGE_A_USE = ("use", "correct", "demote")
# `verify` waits for a model.
_SECONDS = 1800
_LONGEST_ARGUMENTS, _LONGEST_OUTPUT = 30_000, 20_000


def on_command(event: Event, notes: Notes) -> Reply | None:
    name, arguments = event["command_name"], event.get("command_args") or ""
    try:
        if LOAD_COMMAND.fullmatch(name):
            talk = Conversation(event, notes, {})
            talk.put_in_use(talk.give([loadable_skill(arguments)]))
            return talk.reply()
        if command := STORE_COMMAND.fullmatch(name):
            return instead_of_command(_run(command[1], split_arguments(arguments), notes))
    except StoreRefused as refusal:
        return instead_of_command(str(refusal))
    return None


def split_arguments(text: str) -> list[str]:
    """Quotes and a leading ~ mean what they do in a shell, and nothing else does."""
    if len(text) > _LONGEST_ARGUMENTS:
        raise StoreRefused(f"That is over {_LONGEST_ARGUMENTS:,} characters. Give a file's path.")
    try:
        words = shlex.split(text.translate({0x201C: '"', 0x201D: '"'}))
    except ValueError as error:
        raise StoreRefused(
            f'The arguments cannot be read: {error}. Put one that has a \' in "double quotes".'
        ) from error
    # Claude Code completes a file's name after an @.
    paths = (word.removeprefix("@") for word in words)
    return [os.path.expanduser(path) for path in paths]  # noqa: PTH111 - Path would rewrite it


def _run(command: str, arguments: list[str], notes: Notes) -> str:
    if not places.compound_command():
        return wording.how_to_install()
    done = client.run(command, *arguments, seconds=_SECONDS)
    if command not in _ONLY_READ:
        notes.is_stale = True
    if command in _JUDGE_A_USE and not done.returncode:
        for word in arguments:
            notes.forget(word)
    return shorten(f"{done.stdout}{done.stderr}".strip(), _LONGEST_OUTPUT) or "Done."
