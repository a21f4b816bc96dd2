"""A command whose argument is free text."""

from difflib import get_close_matches
from itertools import pairwise

import click


class TakesAnyText(click.Command):
    """An error message may start with a dash, as in "-bash: x: command not found"."""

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
    """Or a slip of one, which must not pass for a word of the text."""
    name = word.partition("=")[0]
    return " " not in name and bool(get_close_matches(name, options, cutoff=0.8))
