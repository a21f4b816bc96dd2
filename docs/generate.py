"""Rewrites what the manual and `examples/` take from the code. A test holds each current."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from orchestrator.cli import compound
from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.night.scheduling.local import SCHEDULERS
from orchestrator.night.scheduling.workflow import Workflow

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/configuration.md"
COMMANDS = ROOT / "docs/commands.md"
SCHEMA = ROOT / "schemas/config.schema.json"


def page() -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, described in json.loads(SCHEMA.read_text())["properties"].items():
        default = f"`{json.dumps(described['default'])}`" if "default" in described else ""
        rows.append(f"| `{key}` | {default} | {described['description']} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"(?m)^\| Key \|.*\n(?:\|.*\n)*", lambda _: table, PAGE.read_text(), count=1)


def commands(context: click.Context | None = None) -> Iterator[click.Context]:
    """`compound`, and each command under it that --help lists."""
    context = context or click.Context(
        compound, info_name="compound", terminal_width=100, **compound.context_settings
    )
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if not (command := group.get_command(context, name)).hidden:
                yield from commands(click.Context(command, context, name))


def commands_page() -> str:
    rows, sections = ["| Command | Does |", "|---|---|"], []
    for context in list(commands())[1:]:
        path = context.command_path
        if context.parent.parent is None:
            link = f"[`{context.info_name}`](#{path.replace(' ', '-')})"
            rows.append(f"| {link} | {context.command.get_short_help_str(200)} |")
        text = re.sub(r"(?m)^  (?:-h, )?--help .*\n?", "", context.get_help())
        text = re.sub(r"\nOptions:\n(?=\n|$)", "", text).rstrip()
        sections.append(f"### {path}\n\n```text\n{text}\n```\n")
    table = "\n".join(rows) + "\n"
    written = COMMANDS.read_text().partition("## Reference\n")[0]
    written = re.sub(r"(?m)^\| Command \| Does \|\n(?:\|.*\n)*", lambda _: table, written, count=1)
    note = "From `--help`, by `python docs/generate.py`.\n"
    return "\n".join([f"{written}## Reference\n", note, *sections])


def schedule_examples() -> dict[Path, str]:
    workflow = Workflow("00:30", "UTC", 2, None, ("CLAUDE_CODE_OAUTH_TOKEN",), ("claude",))
    files = {"github-workflow.yml": workflow.text}
    for scheduler, home, state, tools in (
        ("launchd", "/Users/you", "Library/Application Support", "/opt/homebrew/bin"),
        ("systemd", "/home/you", ".local/state", "/usr/local/bin"),
    ):
        path = f"{home}/.local/bin:{tools}:/usr/bin:/bin:/usr/sbin:/sbin"
        job = ScheduledJob(
            scheduler=scheduler,
            name="shop-0123abcd",
            at="00:30",
            root=f"{home}/code/shop",
            python=f"{home}/.local/share/compound/venv/bin/python",
            top=1,
            environment={"PATH": path, "HOME": home, "LANG": "en_US.UTF-8"},
            logs=f"{home}/{state}/compound/0123abcd4567ef89/schedule/logs",
        )
        files |= {file.name: text for file, text in SCHEDULERS[scheduler].files(job).items()}
    return {ROOT / "examples" / name: text for name, text in files.items()}


if __name__ == "__main__":
    for file, text in {PAGE: page(), COMMANDS: commands_page(), **schedule_examples()}.items():
        file.write_text(text)
