"""What commands take in: the options that they share, free text, and the current project."""

from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path

import click

from orchestrator.cli.console import this_terminal
from orchestrator.system.config import AGENT_CLIS, TOOLS
from orchestrator.system.project import Project, open_project

FILE = click.Path(path_type=Path, readable=False)
TOP = click.IntRange(1, 10)
"""How many priorities a night may take."""
AGENT = click.Choice(AGENT_CLIS, case_sensitive=False)
tool_option = click.option(
    "--tool", type=click.Choice(TOOLS, case_sensitive=False), help="Instead of the config's agent."
)
retry_option = click.option(
    "--retry", metavar="TASK", multiple=True, help="Give a blocked task new attempts."
)
branch_option = click.option(
    "--branch", metavar="BRANCH", help="Go on with the run on this branch, and with no other."
)
hint_option = click.option(
    "--hint", metavar="TEXT", default="", help="With --retry: what the agent should know this time."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), metavar="N", help="Agents at work at once."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def this_project(tool: str | None = None, jobs: int | None = None) -> Project:
    project = open_project(Path.cwd(), this_terminal().tell)
    config = project.config
    if tool not in (None, config.tool):  # Another agent would not know its flags.
        config = replace(config, agent_args=())
    config = replace(config, tool=tool or config.tool, jobs=jobs or config.jobs)
    return replace(project, config=config)


def this_repository() -> Project:
    """For commands that watch or end a run, which must work even if the config is broken."""
    return open_project(Path.cwd(), this_terminal().tell, needs_config=False)


class TakesAnyText(click.Command):
    """A command whose text may start with a dash, as in "-bash: x: command not found"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [name for param in self.get_params(ctx) for name in param.opts]
        texts = [
            word
            for before, word in pairwise(["", *args])
            if word.startswith("-") and not (before == "--limit" or _is_option(word, options))
        ]
        if texts and "--" not in args:
            args = [*(word for word in args if word not in texts), "--", *texts]
        return super().parse_args(ctx, args)


def _is_option(word: str, options: list[str]) -> bool:
    """A misspelt option counts too, so that it gets an error and is not taken for text."""
    name = word.partition("=")[0]
    return " " not in name and bool(get_close_matches(name, options, cutoff=0.8))
