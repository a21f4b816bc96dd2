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

# Each command's module and summary, so that a command imports only its own module, and --help none.
COMMANDS = {
    "init": ("init", "Set this project up."),
    "doctor": ("doctor", "List whatever would stop tonight's run, each with its fix."),
    "demo": ("demo", "Run the whole job on an example."),
    "run": ("run", "Go from the newest report to a pull request."),
    "report": ("report", "Gather the config's sources into the day's report."),
    "analyze": ("run", "Rank a report's priorities, and write analysis.json."),
    "plan": ("plan", "Write a PRD and prd.json for you to look over."),
    "loop": ("loop", "Work through prd.json, or repeat one prompt."),
    "publish": ("run", "Push a run's branch, and open or update its pull request."),
    "status": ("status", "Show where the tasks stand, and what a run is doing now."),
    "logs": ("logs", "Show each attempt's exact prompt, answer and check output."),
    "stop": ("status", "End the run in this repository cleanly."),
    "digest": ("digest", "Write the morning's page: what is ready, and what needs you."),
    "review": ("review", "Repair the open pull requests, and answer their comments."),
    "schedule": ("schedule", "Run every night, on this machine or on GitHub Actions."),
    "skills": ("skills", "The skills that have earned trust."),
    "memory": ("memory", "What earlier runs learned."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.commands.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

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
                error.command_name, possibilities=list(COMMANDS), ctx=ctx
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
