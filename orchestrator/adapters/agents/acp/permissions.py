"""Answers an agent's requests for permission, since no user is there to be asked.

The agent applies the user's own rules first. It does not ask about what they deny or allow, so a
request is always about something that they leave open.
"""

from dataclasses import dataclass

from orchestrator.system.commandline import simple_commands

_WRITING_KINDS = ("edit", "delete", "move")
_READING_KINDS = ("read", "search", "think")


@dataclass(frozen=True)
class ToolUse:
    kind: str = "other"
    """The protocol's word for what the tool does."""
    title: str = ""
    path: str = ""
    is_built_in: bool = False
    """It is known to be the program's own tool, and no MCP server's."""


@dataclass(frozen=True)
class Permissions:
    reads_only: bool
    is_confined: bool
    denied_commands: tuple[str, ...] = ()
    """The words with which each starts."""

    def allow(self, use: ToolUse) -> bool:
        """The protocol has no word for an MCP tool, so one of no known kind is taken for that."""
        if use.kind in _READING_KINDS:
            return True
        if use.kind == "execute":  # Some agents read only through the shell.
            return (self.is_confined or not self.reads_only) and not self._denies(use.title)
        if use.kind in (*_WRITING_KINDS, "fetch"):
            return not self.reads_only
        return use.kind == "other" and use.is_built_in

    def _denies(self, line: str) -> bool:
        return any(
            words[: len(start)] == start
            for start in map(str.split, self.denied_commands)
            for words in simple_commands(line)
        )
