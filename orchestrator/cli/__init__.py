"""The `compound` command: arguments in, words out, and one place where errors end."""

import errno
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

import click

from orchestrator import __version__
from orchestrator.cli.console import Terminal, error_text, open_terminal
from orchestrator.system.errors import INTERRUPTED, BadEnvironment, CompoundError
from orchestrator.system.git import forget_inherited_repository

# Each command's module, in the order of --help. Only the one that is needed is imported.
_MODULES = {
    "init": "init",
    "doctor": "doctor",
    "demo": "demo",
    "run": "run",
    "analyze": "run",
    "plan": "plan",
    "loop": "loop",
    "publish": "run",
    "status": "status",
    "logs": "logs",
    "stop": "status",
    "digest": "digest",
    "review": "review",
    "schedule": "schedule",
    "skills": "skills",
    "memory": "memory",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"{__name__}.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # As in git, `help` and `version` mean the options of those names.
        if args[0] in ("help", "version") and not ctx.resilient_parsing:
            args = [*args[1:], f"--{args[0]}"]
            if args[0].startswith("-"):
                self.parse_args(ctx, args)
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # Click suggests only commands that are loaded.
            raise click.NoSuchCommand(
                error.command_name, possibilities=list(_MODULES), ctx=ctx
            ) from None

    def invoke(self, ctx: click.Context) -> Any:
        ctx.obj = terminal = ctx.with_resource(open_terminal())
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            terminal.tell_why_it_stopped("Stopped. Nothing finished is lost.")
            sys.exit(INTERRUPTED)
        except CompoundError as error:
            _fail(terminal, error)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            place = f" ({error.filename})" if error.filename else ""
            problem = f"{error.strerror or error}{place}."
            _fail(terminal, BadEnvironment(problem, "Mend that; the same command then resumes."))


def _fail(terminal: Terminal, error: CompoundError) -> NoReturn:
    terminal.tell_why_it_stopped(error_text(error), error.next_command)
    sys.exit(error.exit_status)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: compound run --dry-run",
)
@click.version_option(__version__, prog_name="compound")
def compound() -> None:
    """From a daily report to a pull request that carries its proof.

    Start with `compound demo`, then `compound init` in your project.

    \b
    For Tab completion, in ~/.bashrc (or with zsh_source, in ~/.zshrc):
      eval "$(_COMPOUND_COMPLETE=bash_source compound)"
    """


def _interrupt(number: int, frame: FrameType | None) -> None:
    # A second signal ends us at once. The watchdog and the next run then clean up.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(INTERRUPTED))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    forget_inherited_repository()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under `nohup` the hangup is ignored, and must stay so.
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, _interrupt)
    compound(prog_name="compound")
