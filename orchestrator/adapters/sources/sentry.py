"""Sentry's unresolved errors.

Only the fields that are declared here are ever decoded, which keeps out what an event holds about
users, requests and variables.
"""

import time
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
import requests
from msgspec import Meta, Struct

from orchestrator.adapters.sources.protocol import (
    MOST_LISTED,
    ListedItem,
    TimeLimit,
    clean_text,
    clean_title,
    days_ago,
)
from orchestrator.core.text import count, one_line, shorten
from orchestrator.state.items import Item
from orchestrator.system.authorization import authorization, fits_in_a_header
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.records import UnixTime
from orchestrator.system.source_settings import SENTRY_TOKEN, SentrySettings

T = TypeVar("T")

_PAGE = 100
_TRIES = 4
_REQUEST_SECONDS = 30
_LARGEST_REPLY = 20_000_000
_MOST_FRAMES = 20
_MOST_CAUSES = 3
_MOST_GROWTH = 4
_FIXES = {
    400: 'An older Sentry takes only the project\'s number as "project", and not its slug.',
    401: f"Check {SENTRY_TOKEN}.",
    403: f"{SENTRY_TOKEN} needs the scope event:read, and access to the project.",
    404: "Check the source's url, organization and project.",
}

_Digits = Annotated[str, Meta(pattern=r"^[0-9]{1,19}\Z")]


class _Assignee(Struct):
    type: str


class _Series(Struct):
    """Pairs of a time and the number of events from then on."""

    stats: dict[str, list[tuple[UnixTime, float]]] = {}


class _SentryIssue(_Series, kw_only=True, rename="camel"):
    id: _Digits
    short_id: str
    title: str
    permalink: str
    culprit: str | None = None
    count: _Digits = "0"
    user_count: int = 0
    first_seen: datetime | None = None
    assigned_to: _Assignee | None = None

    @property
    def growth(self) -> float:
        """The latest two days against the mean of the days before them."""
        days = [events for _, events in self.stats.get("14d", ())]
        if len(days) <= 2:
            return 1
        return (sum(days[-2:]) / 2 + 1) / (sum(days[:-2]) / len(days[:-2]) + 1)

    @property
    def weight(self) -> tuple[float, int]:
        trend = min(_MOST_GROWTH, max(1 / _MOST_GROWTH, self.growth))
        return (self.user_count + 1) * trend, int(self.count)


class _Frame(Struct, rename="camel"):
    filename: str | None = None
    module: str | None = None
    function: str | None = None
    line_no: int | None = None
    in_app: bool | None = None
    context: list[tuple[int, str | None]] | None = None


class _Stack(Struct):
    frames: list[_Frame] | None = None


class _Raised(Struct):
    type: str | None = None
    value: str | None = None
    stacktrace: _Stack | None = None

    def __str__(self) -> str:
        return shorten(one_line(": ".join(filter(None, (self.type, self.value)))), 500)


class _Chain(Struct):
    values: list[_Raised | None] | None = None


class _EventPart(Struct):
    type: str
    data: msgspec.Raw = msgspec.Raw(b"{}")


class _SentryEvent(Struct):
    entries: list[_EventPart] = []


class _NotFound(BadEnvironment):
    """Sentry has no such thing, or no longer keeps it."""


class SentrySource:
    def __init__(
        self, settings: SentrySettings, variables: Mapping[str, str], limit: TimeLimit
    ) -> None:
        self._settings, self._limit = settings, limit
        self._token = variables.get(SENTRY_TOKEN, "").strip()
        self._url = settings.url.rstrip("/").removesuffix("/api/0")

    def entries(self) -> list[ListedItem]:
        issues = {issue.id: issue for issue in self._unresolved()}
        return [
            ListedItem(
                _item(issue, []),
                partial(self._read, issue),
                is_assigned=bool(issue.assigned_to and issue.assigned_to.type == "user"),
                names=(issue.short_id, issue.permalink.rstrip("/")),
            )
            for issue in sorted(issues.values(), key=lambda issue: issue.weight, reverse=True)
        ]

    def events_by_day(self, number: int) -> dict[date, float] | None:
        """For the last thirty days in UTC, resolved or not. None if Sentry has no such error."""
        try:
            series = self._get(f"issues/{number}/", _Series)[0]
        except _NotFound:
            return None
        days = series.stats.get("30d", ())
        return {datetime.fromtimestamp(at, UTC).date(): events for at, events in days}

    def _unresolved(self) -> Iterator[_SentryIssue]:
        query = {"project": self._settings.project, "query": "is:unresolved", "sort": "user"}
        query |= {"statsPeriod": "14d", "groupStatsPeriod": "14d", "limit": _PAGE}
        for _ in range(MOST_LISTED // _PAGE):
            issues, following = self._get("issues/", list[_SentryIssue], query)
            yield from issues
            # Only the cursor is taken from the link, so that the token goes to no other address.
            if following.get("results") != "true" or not following.get("cursor"):
                return
            query["cursor"] = following["cursor"]

    def _read(self, issue: _SentryIssue) -> Item:
        try:
            event = self._get(f"issues/{issue.id}/events/latest/", _SentryEvent)[0]
            return _item(issue, list(_raised_in(event))[-_MOST_CAUSES:])
        except (_NotFound, msgspec.DecodeError):  # An error outlives its events.
            return _item(issue, [])

    def _get(
        self, path: str, kind: type[T], query: Mapping[str, Any] | None = None
    ) -> tuple[T, dict[str, str]]:
        """Also returns the attributes of the link to the next page."""
        if not self._token:
            raise BadEnvironment(
                f"{SENTRY_TOKEN} is not set.", "Set it to a token with the scope event:read."
            )
        if not fits_in_a_header(self._token):
            raise BadEnvironment(f"{SENTRY_TOKEN} holds no token.", "Set it again.")
        url = f"{self._url}/api/0/organizations/{self._settings.organization}/{path}"
        try:
            with self._answer(url, query) as response:
                content = self._content(response)
            return msgspec.json.decode(content, type=kind), response.links.get("next", {})
        except (requests.RequestException, UnicodeError) as error:
            self._limit.left()
            raise BadEnvironment(
                f"{self._url} did not answer ({type(error).__name__}).",
                "Check the network and the address.",
            ) from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadEnvironment(
                f"{self._url} does not answer like Sentry's API.", "Check the source's url."
            ) from error

    def _answer(self, url: str, query: Mapping[str, Any] | None) -> requests.Response:
        auth = authorization(f"Bearer {self._token}")
        for tried in range(1, _TRIES + 1):
            timeout = min(_REQUEST_SECONDS, self._limit.left())
            response = requests.get(url, query, auth=auth, timeout=timeout, stream=True)
            if response.ok:
                return response
            response.close()
            if response.status_code != 429 or tried == _TRIES:
                break
            if (wait := _wait_asked_for(response.headers)) >= self._limit.left():
                raise BadEnvironment(
                    f"Its rate limit asks for a wait of {wait:.0f} s.", "Try again later."
                )
            time.sleep(wait)
        status = response.status_code
        raise (_NotFound if status == 404 else BadEnvironment)(
            f"{self._url} answered with status {status}.", _FIXES.get(status, "Try again later.")
        )

    def _content(self, response: requests.Response) -> bytes:
        content = bytearray()
        for chunk in response.iter_content(16_384):
            self._limit.left()
            content += chunk
            if len(content) > _LARGEST_REPLY:
                raise BadEnvironment(f"A reply is larger than {_LARGEST_REPLY:,} bytes.")
        return bytes(content)


def _wait_asked_for(headers: Mapping[str, str]) -> float:
    after, reset = headers.get("retry-after", ""), headers.get("x-sentry-rate-limit-reset", "")
    if after.isdecimal():
        return float(after)
    return max(1, float(reset) - time.time() if reset.isdecimal() else 0)


def _raised_in(event: _SentryEvent) -> Iterator[_Raised]:
    """The causes come first, and the error that was reported last."""
    for part in event.entries:
        if part.type == "exception":
            yield from filter(None, msgspec.json.decode(part.data, type=_Chain).values or ())
        elif part.type == "stacktrace":
            yield _Raised(stacktrace=msgspec.json.decode(part.data, type=_Stack))


def _trace(raised: _Raised) -> Iterator[str]:
    frames = (raised.stacktrace.frames if raised.stacktrace else None) or ()
    for frame in [frame for frame in frames if frame.in_app][-_MOST_FRAMES:]:
        place = ":".join(map(str, filter(None, (frame.filename or frame.module, frame.line_no))))
        yield shorten(one_line(f"{place} in {frame.function or '?'}"), 300)
        if code := dict(frame.context or ()).get(frame.line_no or 0):
            yield f"    {shorten(one_line(code), 200)}"
    yield str(raised)


def _item(issue: _SentryIssue, chain: list[_Raised]) -> Item:
    key, growth = f"sentry-{issue.id}", issue.growth
    trend = "rising" if growth > 1.5 else "falling" if growth < 0.5 else "steady"
    people = "1 person" if issue.user_count == 1 else f"{issue.user_count} people"
    numbers = f"{people} and {count(int(issue.count), 'event')} in 14 days, {trend}"
    if issue.first_seen:
        numbers += f", first seen {days_ago(time.time() - issue.first_seen.timestamp())}"
    lines = [f"{issue.short_id} {issue.culprit or ''}", *(t for r in chain for t in _trace(r))]
    return Item(
        source="sentry",
        key=key,
        id=key,
        number=int(issue.id),
        url=one_line(issue.permalink),
        title=clean_title(issue.title),
        text=clean_text("\n".join(lines)),
        count=int(issue.count),
        numbers=numbers,
        is_fault=True,
        error=clean_text((str(chain[-1]) if chain else "") or issue.title),
    )
