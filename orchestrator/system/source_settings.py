"""The entries of the config's `sources` and `notify`, and the variables that they draw on."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Struct

from orchestrator.core.text import shorten

SENTRY_TOKEN = "SENTRY_AUTH_TOKEN"

_NAMES_A_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}", re.ASCII)
_Words = Annotated[str, Meta(pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")]
_Slug = Annotated[str, Meta(pattern=r"^[\w-]+\Z")]
_VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]


class _Settings(
    Struct, frozen=True, kw_only=True, tag_field="type", rename="camel", forbid_unknown_fields=True
):
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 180
    when_empty: ClassVar[str]

    @property
    def title(self) -> str:
        """What a message calls the source."""
        return str(self.__struct_config__.tag)


class IssuesSettings(_Settings, frozen=True, tag="issues"):
    label: _Words = "compound"
    when_empty: ClassVar[str] = "No open issue has its label."


class CiSettings(_Settings, frozen=True, tag="ci"):
    when_empty: ClassVar[str] = "No job is known to fail on the base branch."


class SentrySettings(_Settings, frozen=True, tag="sentry"):
    organization: _Slug
    project: _Slug | int
    url: Annotated[str, Meta(pattern=r"^https?://[^\s@?#]+\Z")] = "https://sentry.io"
    when_empty: ClassVar[str] = "It has no unresolved error from the last 14 days."


class CommandSettings(_Settings, frozen=True, tag="command"):
    command: _Words
    name: _Slug = "command"
    secrets: tuple[_VariableName, ...] = ()
    when_empty: ClassVar[str] = "It printed no items."

    @property
    def title(self) -> str:
        return self.name


SourceSettings = IssuesSettings | CiSettings | SentrySettings | CommandSettings


def read_sources(entries: Iterable[Any]) -> tuple[SourceSettings, ...]:
    return tuple(dict.fromkeys(msgspec.convert(entry, SourceSettings) for entry in entries))


def fault_in_sources(entries: Iterable[Any]) -> str | None:
    for number, entry in enumerate(entries, 1):
        try:
            read_sources([entry])
        except (msgspec.ValidationError, UnicodeEncodeError) as error:
            return (
                f'entry {number} of sources must be an object whose "type" is issues, ci, sentry '
                f"or command, with that type's keys ({shorten(str(error), 200)})"
            )
    return None


def variable_named_by(address: str) -> str | None:
    """The NAME of an entry of `notify` that reads `$NAME`."""
    found = _NAMES_A_VARIABLE.fullmatch(address.strip())
    return found and (found[1] or found[2])


def secret_variables(sources: Iterable[SourceSettings], notify: Iterable[str]) -> tuple[str, ...]:
    names: list[str] = []
    for source in sources:
        if isinstance(source, SentrySettings):
            names.append(SENTRY_TOKEN)
        elif isinstance(source, CommandSettings):
            names += source.secrets
    return tuple(dict.fromkeys([*names, *filter(None, map(variable_named_by, notify))]))
