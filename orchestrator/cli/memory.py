"""`memory`."""

import click


@click.group()
def memory() -> None:
    """What earlier runs learned."""
