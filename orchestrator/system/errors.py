"""The ways in which a command can fail, each with its exit status."""

INTERRUPTED = 130
"""The exit status after Ctrl-C or `compound stop`."""


class CompoundError(Exception):
    """A failure that a user can act on: what is wrong, and what to do next.

    A run that it stops ends by naming `next_command`, or else the command that was typed.
    """

    exit_status = 1

    def __init__(self, problem: str, fix: str = "", next_command: str | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix
        self.next_command = next_command

    @property
    def with_fix(self) -> str:
        """For a notice, where the work goes on despite the error."""
        return f"{self.problem} {self.fix}".rstrip()


class BadAnswer(CompoundError):
    """A model or agent kept giving an answer that cannot be used."""


class LimitReached(CompoundError):
    """The run used up its iterations, minutes or money."""


class HeldUp(LimitReached):
    """The agent's service asks for a longer wait than the run has time for."""


class BadInput(CompoundError):
    """A file or argument of the user's cannot be used."""

    exit_status = 2


class NotInRepository(BadInput):
    """The folder is in no git repository."""


class BadEnvironment(CompoundError):
    """Something around the project is missing or broken: a program, a login, a service."""

    exit_status = 3


class NotLoggedIn(BadEnvironment):
    """The agent has no login or key that its service accepts."""


class InvalidAnswer(Exception):
    """An answer that goes back to its author, with this message as the reason."""
