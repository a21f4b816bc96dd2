"""The open issues that somebody with write access has labelled, on GitHub or Gitea."""

import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import count as counting
from itertools import islice

from github import UnknownObjectException

from orchestrator.adapters.forge.github import GitHub
from orchestrator.adapters.forge.github_api import Json, author_of, has_next_page, seconds
from orchestrator.adapters.forge.protocol import Person
from orchestrator.adapters.sources.error_messages import error_in
from orchestrator.adapters.sources.hidden_text import without_hidden
from orchestrator.adapters.sources.protocol import (
    LONGEST_TEXT,
    MOST_LISTED,
    LeftOut,
    ListedItem,
    TimeLimit,
    clean_text,
    clean_title,
    days_ago,
)
from orchestrator.core.text import count
from orchestrator.state.items import Item
from orchestrator.system.text import digest

# REST does not tell when a description was edited, or by whom.
EDITS = """
query Edits($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    userContentEdits(first: 100) { totalCount nodes { editedAt editor { login } } }
  } }
}"""
_MOST_EVENTS = 1000
_WITHHELD = "(Its description is left out: it may have been edited since it was labelled.)"
_BUG = re.compile(r"(?i)\b(?:bug|defect|regression|crash)")


class IssueSource:
    def __init__(self, forge: GitHub, label: str, limit: TimeLimit) -> None:
        self._forge, self._api, self._limit = forge, forge.api, limit
        self._label = label.strip()

    def entries(self) -> list[ListedItem]:
        issues = {}
        with self._api.explained():
            listed = self._api.pages("issues", state="open", labels=self._label, direction="asc")
            for issue in islice(listed, MOST_LISTED):
                self._limit.left()
                # Gitea ignores a label that the repository does not have, and lists every issue.
                if not issue.get("pull_request") and self._has_label(issue):
                    issues[issue["number"]] = issue
            ordered = sorted(issues.values(), key=lambda i: (-_reactions(i), i["number"]))
            return [self._entry(issue, bool(_assignees(issue))) for issue in ordered]

    def entry(self, number: int) -> ListedItem:
        """For a user who names it: it may be their own, and a maintainer's needs no label."""
        with self._api.explained():
            try:
                issue = self._api.request("GET", f"issues/{number}")[1]
            except UnknownObjectException:
                raise LeftOut(f"{self._forge.name} has no such issue") from None
            if issue.get("pull_request"):
                raise LeftOut("it is a pull request")
            if issue["state"] != "open":
                raise LeftOut("it is closed")
            is_theirs = all(map(self._forge.reviews.is_self, _assignees(issue)))
            return self._entry(issue, not is_theirs, needs_label=False)

    def _entry(self, issue: Json, is_assigned: bool, needs_label: bool = True) -> ListedItem:
        name = f"issue-{issue['number']}"
        item = Item("issues", name, name, issue["number"], renewed_at=seconds(issue["updated_at"]))
        return ListedItem(item, partial(self._read, issue, needs_label), is_assigned)

    def _read(self, issue: Json, needs_label: bool) -> Item:
        """The issue was fetched before its history, so no edit can slip in between the two."""
        with self._api.explained():
            events = list(self._timeline(issue["number"]))
            is_trusted = self._may_write(author_of(issue))
            at = self._vouched_at(issue, events)
            if at is None and (needs_label or not is_trusted):
                raise LeftOut(f'nobody known to have write access labelled it "{self._label}"')
            labelled_at = 0 if at is None else seconds(events[at]["created_at"])
            title = clean_title(self._title(issue, [] if at is None else events[at:]))
            is_withheld = not is_trusted and self._may_be_edited_since(issue, labelled_at)
            body = _WITHHELD if is_withheld else without_hidden(issue.get("body") or "")
            whole = "\n\n".join([body, *self._maintainers_comments(events)])
            text, name = clean_text(whole), f"issue-{issue['number']}"
            reactions = self._count_reactions(issue)
            age = days_ago(time.time() - seconds(issue["created_at"]))
            error = error_in(f"{title}\n{text}")
            kinds = [*_labels(issue), (issue.get("type") or {}).get("name", "")]
            return Item(
                source="issues",
                key=name,
                id=name,
                number=issue["number"],
                url=issue["html_url"],
                title=title,
                text=text,
                count=reactions,
                numbers=f"{count(reactions, 'reaction')}, opened {age}",
                version=digest(f"{title}\n{text}\n{labelled_at}"),
                renewed_at=labelled_at,
                is_fault=": " in error or any(map(_BUG.search, kinds)),
                error=error,
                is_cut=is_withheld or len(whole) > LONGEST_TEXT,
            )

    def _timeline(self, number: int) -> Iterator[Json]:
        """Gitea sends all of it unless a page is asked for, and never links to a next page."""
        seen = 0
        for page in counting(1):
            self._limit.left()
            query = {"per_page": 100} | ({"page": page} if page > 1 else {})
            headers, events = self._api.request("GET", f"issues/{number}/timeline", query)
            if (seen := seen + len(events or ())) > _MOST_EVENTS:
                raise LeftOut(f"it has more than {_MOST_EVENTS} events, too many to check")
            yield from filter(None, events or ())
            if not has_next_page(headers):
                return

    def _vouched_at(self, issue: Json, events: list[Json]) -> int | None:
        """The place of the event that put the label on, if that was a maintainer's doing.

        An issue's template puts labels on in the name of whoever fills it in.
        """
        places = [at for at, event in enumerate(events) if self._puts_label_on(event)]
        is_vouched = places and self._has_label(issue) and self._is_maintainers(events[places[-1]])
        return places[-1] if is_vouched else None

    def _puts_label_on(self, event: Json) -> bool:
        on_gitea = event.get("type") == "label" and event.get("body") == "1"
        name = (event.get("label") or {}).get("name", "")
        return (on_gitea or event.get("event") == "labeled") and self._is_the_label(name)

    def _title(self, issue: Json, later: list[Json]) -> str:
        """As it was before a stranger first changed it."""
        for event in later:
            before = (event.get("rename") or {}).get("from") or event.get("old_title")
            if before and not self._is_maintainers(event):
                return str(before)
        return str(issue["title"])

    def _may_be_edited_since(self, issue: Json, labelled_at: float) -> bool:
        if "node_id" not in issue:  # Gitea has no GraphQL, and tells only that something happened.
            return seconds(issue["updated_at"]) > labelled_at
        owner, _, name = self._forge.name.partition("/")
        variables = {"owner": owner, "name": name, "number": issue["number"]}
        reply = self._api.requester.graphql_query(EDITS, variables)[1]
        edits = reply["data"]["repository"]["issue"]["userContentEdits"]
        return edits["totalCount"] > len(edits["nodes"]) or any(
            seconds(edit["editedAt"]) >= labelled_at
            and not self._may_write(Person((edit["editor"] or {}).get("login", "")))
            for edit in edits["nodes"]
        )

    def _maintainers_comments(self, events: list[Json]) -> Iterator[str]:
        for event in events:
            is_comment = event.get("event") == "commented" or event.get("type") == "comment"
            if is_comment and self._is_maintainers(event):
                yield f"A maintainer's comment:\n{without_hidden(event.get('body') or '')}"

    def _count_reactions(self, issue: Json) -> int:
        if "reactions" in issue:
            return _reactions(issue)
        return len(self._api.request("GET", f"issues/{issue['number']}/reactions")[1] or ())

    def _is_maintainers(self, event: Json) -> bool:
        return self._may_write(author_of(event | {"user": event.get("user") or event.get("actor")}))

    def _may_write(self, person: Person) -> bool:
        """A bot labels and quotes whatever a stranger's words make it."""
        self._limit.left()
        return not person.is_bot and self._forge.reviews.may_write(person) is True

    def _has_label(self, issue: Json) -> bool:
        return any(map(self._is_the_label, _labels(issue)))

    def _is_the_label(self, name: str) -> bool:
        return name.casefold() == self._label.casefold()


def _labels(issue: Json) -> list[str]:
    labels = issue.get("labels") or ()
    return [label if isinstance(label, str) else label.get("name", "") for label in labels]


def _assignees(issue: Json) -> list[Person]:
    users = filter(None, issue.get("assignees") or [issue.get("assignee")])
    return [Person(user["login"]) for user in users]


def _reactions(issue: Json) -> int:
    return int((issue.get("reactions") or {}).get("total_count", 0))
