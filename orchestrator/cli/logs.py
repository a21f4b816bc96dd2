"""`logs`."""

import click


@click.command()
def logs() -> None:
    """Show an attempt's prompt, answer and check output."""
