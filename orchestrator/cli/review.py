"""`review`."""

import click


@click.command()
def review() -> None:
    """Tend the open pull requests."""
