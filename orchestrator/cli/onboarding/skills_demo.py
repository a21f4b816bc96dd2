"""Takes the example skill up and down the ladder with the real commands, in homes of its own."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.learning.skills.folder import parse
from orchestrator.learning.skills.ladder import AUTONOMOUS_USES, TRUSTED_STREAK
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import read_text, write_text
from orchestrator.system.resources import resource

_COMMAND_SECONDS = 120


@dataclass(frozen=True)
class DemoStep:
    note: str
    home: str
    command: str
    output: str


def walk_through(folder: Path) -> Iterator[DemoStep]:
    text = read_text(resource("skills", "compound-write-skill", "example", "SKILL.md"))
    write_text(folder / "SKILL.md", text)
    for note, home, arguments in _script(parse(text, "The example").name):
        output = _run(folder, home, shlex.split(arguments))
        yield DemoStep(note, home, f"compound skills {arguments}", output)


def final_tiers(folder: Path) -> dict[str, dict[str, str]]:
    """Of each home's skills."""
    return {
        home: {
            s["name"]: s["tier"]
            for s in json.loads(_run(folder, home, ["status", "--json"]))["skills"]
        }
        for home in ("mine", "my-laptop", "a-colleague")
    }


def _script(name: str) -> Iterator[tuple[str, str, str]]:
    yield "A new skill is only a proposal, and is never loaded.", "mine", "propose SKILL.md"
    yield "Your approval, or the verifier's pass, lets it load by name.", "mine", f"approve {name}"
    notes = {
        0: "A run records a clean use when the gate accepts a task that applied the skill.",
        TRUSTED_STREAK: "It now loads when it is relevant. More clean uses let it act unasked.",
    }
    for number in range(AUTONOMOUS_USES):
        yield notes.get(number, ""), "mine", f"use {name}"
    yield "A correction is one tier down.", "mine", f"correct {name} --reason 'it skipped a step'"
    yield "A pin locks the tier, both ways.", "mine", f"pin {name}"
    yield "", "mine", f"correct {name}"
    yield "An archive holds the tiers, the pins and the history.", "mine", "export skills.tar.gz"
    yield (
        "On a machine of your own, you keep them.",
        "my-laptop",
        "import skills.tar.gz --keep-trust",
    )
    yield "Importing twice changes nothing.", "my-laptop", "import skills.tar.gz --keep-trust"
    yield "For anybody else it starts again as a proposal.", "a-colleague", "import skills.tar.gz"
    yield (
        "Unpinned, a third correction in 30 days sends it all the way back.",
        "mine",
        f"unpin {name}",
    )
    yield "", "mine", f"correct {name}"
    yield "", "mine", "status"


def _run(folder: Path, home: str, arguments: list[str]) -> str:
    finished = subprocess.run(
        [sys.executable, "-P", "-m", "orchestrator", "skills", *arguments],
        cwd=folder,
        env={**os.environ, "COMPOUNDED_HOME": str(folder / home), "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
        timeout=_COMMAND_SECONDS,
    )
    if finished.returncode:
        said = finished.stderr.strip().removeprefix("Error: ")
        raise BadEnvironment(f"The demo's `compound skills {arguments[0]}` failed.", said)
    return finished.stdout.rstrip()
