"""`digest`."""

import click


@click.command()
def digest() -> None:
    """Write the morning's page."""
