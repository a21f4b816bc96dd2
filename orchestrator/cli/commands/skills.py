"""`skills`. Session hooks wait for these commands, so each imports only what it needs."""

import click

from orchestrator.cli.commands import skills_changing, skills_reading, skills_sharing


@click.group(epilog="Example: compound skills status")
def skills() -> None:
    """The skills that have earned trust.

    They live in $COMPOUNDED_HOME, by default ~/.claude/compounded.
    """


for _module in (skills_reading, skills_changing, skills_sharing):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            skills.add_command(_command)
