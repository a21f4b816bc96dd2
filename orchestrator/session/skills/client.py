"""The skill store, by way of `compound skills`. No argument meets a shell."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from orchestrator.core.tags import RuleOffer
from orchestrator.core.text import one_line, shorten
from orchestrator.session import places

# Claude Code gives a prompt's hook 30 seconds.
_SECONDS = 12
RULE, PROCEDURE = "rule", "procedure"


class StoreRefused(Exception):
    """The skill store did not do what it was asked."""


@dataclass(frozen=True)
class StoredSkill:
    name: str
    tier: str
    description: str = ""
    text: str = ""
    path: str = ""
    kind: str = ""
    loadable: bool = True


@dataclass(frozen=True)
class StoreContents:
    user: str = ""
    user_cut_at: int | None = None
    rules: Sequence[StoredSkill] = ()
    rules_left_out: int = 0
    procedures: Sequence[StoredSkill] = ()
    procedures_left_out: int = 0
    """It counts only those that load when relevant."""
    problems: Sequence[str] = ()


@dataclass(frozen=True)
class TierChange:
    name: str
    was: str
    tier: str


def context() -> StoreContents:
    answer = _ask("context")
    user = answer["user_md"]
    problems = [user["problem"], *(each["problem"] for each in answer["broken"])]
    problems += [
        f"{name} was edited outside the store, and stays verified until you approve it."
        for name in answer["changed"]
    ]
    return StoreContents(
        user["text"],
        user["limit"] if user["cut"] else None,
        list(map(_skill, answer["rules"])),
        answer["rules_left_out"],
        list(map(_skill, answer["procedures"])),
        answer["unasked_left_out"],
        list(filter(None, problems)),
    )


def relevant(prompt: str) -> tuple[list[StoredSkill], list[StoredSkill]]:
    """The procedures that fit or are named, and the rules that fit."""
    answer = _ask("relevant", "-", stdin=prompt)
    return list(map(_skill, answer["skills"])), list(map(_skill, answer["rules"]))


def show(name: str) -> StoredSkill:
    return _skill(_ask("show", name))


def record(name: str, what: str, evidence: Mapping[str, str]) -> TierChange:
    """`what` is `clean`, `blocked` or `corrected`. The store counts the same evidence once."""
    answer = _ask(*_recording(name, what, evidence))
    return TierChange(name, answer["from"], answer["tier"])


def record_later(name: str, what: str, evidence: Mapping[str, str]) -> None:
    """In a process that outlives the session, whose last hook has little more than a second."""
    subprocess.Popen(
        [places.compound_command(), "skills", *_recording(name, what, evidence)],
        cwd=places.project_folder(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def save_rule(offer: RuleOffer, session: str) -> str:
    """Only after the user's yes. Returns its name, which has a number if the offer's is taken."""
    description = json.dumps(offer.text, ensure_ascii=False)
    head = f"name: {offer.name}\ndescription: {description}\nkind: rule"
    text = f"---\n{head}\n---\n\n## Rule\n\n{offer.text}\n"
    options = ["--approved", "--keep-both", f"--evidence=session={session}"]
    options += ["--project"] if offer.scope == "project" else []
    return str(_ask("propose", "-", *options, stdin=text)["name"])


def run(
    *arguments: str, stdin: str = "", seconds: float = _SECONDS
) -> subprocess.CompletedProcess[str]:
    command = places.compound_command()
    try:
        return subprocess.run(
            [command, "skills", *arguments],
            cwd=places.project_folder(),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise StoreRefused(f"{command} gave no answer in {seconds} seconds.") from error
    except (OSError, ValueError) as error:
        raise StoreRefused(f"{command} could not be started: {error}.") from error


def _recording(name: str, what: str, evidence: Mapping[str, str]) -> list[str]:
    command = {"clean": ["use"], "blocked": ["use", "--blocked"], "corrected": ["correct"]}[what]
    key = "/".join(evidence.values())
    return [*command, name, f"--key={key}", *(f"--evidence={k}={v}" for k, v in evidence.items())]


def _ask(*arguments: str, stdin: str = "") -> dict[str, Any]:
    done = run(*arguments, "--json", stdin=stdin)
    if done.returncode:
        raise StoreRefused(shorten(one_line(done.stderr), 400) or f"Exit {done.returncode}.")
    try:
        return dict(json.loads(done.stdout))
    except (TypeError, ValueError) as error:
        raise StoreRefused(f"{done.args[0]} gave no JSON. Is it another program?") from error


def _skill(fields: Mapping[str, Any]) -> StoredSkill:
    return StoredSkill(**{key: fields[key] for key in StoredSkill.__annotations__ if key in fields})
