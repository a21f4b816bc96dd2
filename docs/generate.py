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


def with_table(file: Path, heading: str, rows: list[str]) -> str:
    """The file's text, with these rows in the table of three columns that has this heading."""
    table = "\n".join([heading, "|---|---|---|", *rows, ""])
    return re.sub(rf"(?m)^{re.escape(heading)}\n(?:\|.*\n)*", lambda _: table, file.read_text())


def page() -> str:
    rows = []
    for key, described in json.loads(SCHEMA.read_text())["properties"].items():
        default = f"`{json.dumps(described['default'])}`" if "default" in described else ""
        rows.append(f"| `{key}` | {default} | {described['description']} |")
    return with_table(PAGE, "| Key | Default | Meaning |", rows)


def commands(context: click.Context | None = None) -> Iterator[click.Context]:
    """`compound`, and each command under it that --help lists."""
    context = context or click.Context(compound, info_name="compound", **compound.context_settings)
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if not (command := group.get_command(context, name)).hidden:
                yield from commands(click.Context(command, context, name))


def command_row(context: click.Context) -> str:
    command = context.command
    _, *arguments = command.collect_usage_pieces(context)
    usage = " ".join([context.command_path.removeprefix("compound "), *arguments])
    options = [
        f"`{name}`"
        for option in command.params
        if isinstance(option, click.Option) and not option.hidden
        for name in option.opts + option.secondary_opts
        if name != "--json"
    ]
    cells = [f"`{usage}`".replace("|", r"\|"), command.get_short_help_str(200), " ".join(options)]
    return f"| {' | '.join(cells)} |"


def commands_page() -> str:
    rows = [command_row(each) for each in commands() if not isinstance(each.command, click.Group)]
    return with_table(COMMANDS, "| Command | Does | Options |", rows)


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
