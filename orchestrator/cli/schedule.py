"""`schedule`."""

import click


@click.group()
def schedule() -> None:
    """Run every night."""
