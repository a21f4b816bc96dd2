"""`skills`."""

import click


@click.group()
def skills() -> None:
    """The skills that have earned trust."""
