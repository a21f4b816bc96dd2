"""One thing that a source reports: an issue, a failing job, an error, or a command's entry."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from orchestrator.system.records import UnixTime

_QUOTABLE_SOURCES = ("issues", "ci")


class Item(Struct, frozen=True, omit_defaults=True):
    source: str
    """The `type` of its source."""
    key: str
    """What it is known by from night to night, in a form that may be published. It is empty for a
    command's Markdown, which is a whole report and may call for many priorities."""
    id: str = ""
    number: Annotated[int, Meta(ge=1)] | None = None
    """The issue's at the forge, or the error's at Sentry."""
    url: str = ""
    title: str = ""
    text: str = ""
    count: int | float | None = None
    numbers: str = ""
    """Its counts and its age in words. These move every night."""
    version: str = ""
    """Changes when it says something new, and not when its numbers move."""
    renewed_at: UnixTime = 0
    """When it was last asked for or last began to fail. Only later work counts as a try at it."""
    is_fault: bool = False
    error: str = ""
    """The message with which the fault shows, if the report has one."""
    is_cut: bool = False
    """Some of its text was left out, so no work can be known to settle it."""

    @property
    def is_public(self) -> bool:
        return self.source in _QUOTABLE_SOURCES

    def reference(self) -> "Item":
        """Without its words and figures. A command's link may hold a title, so that goes too."""
        url = "" if self.source == "command" else self.url
        bare = Item(self.source, self.key, number=self.number, url=url, is_fault=self.is_fault)
        return replace(bare, renewed_at=self.renewed_at, is_cut=self.is_cut)
