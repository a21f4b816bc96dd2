"""Options that several commands share."""

from pathlib import Path

import click

from orchestrator.system.config import AGENT_CLIS, TOOLS

FILE = click.Path(path_type=Path, readable=False)
AGENT = click.Choice(AGENT_CLIS, case_sensitive=False)
tool_option = click.option(
    "--tool", type=click.Choice(TOOLS, case_sensitive=False), help="Instead of the config's agent."
)
retry_option = click.option(
    "--retry", metavar="TASK", multiple=True, help="Give a blocked task new attempts."
)
hint_option = click.option(
    "--hint", metavar="TEXT", default="", help="With --retry: what the agent should know this time."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), metavar="N", help="Agents at work at once."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
