"""Rewrites what the manual and `examples/` take from the code. A test holds each current."""

import json
import re
from pathlib import Path

from orchestrator.scheduling.job import Job
from orchestrator.scheduling.local import SCHEDULERS
from orchestrator.scheduling.workflow import Workflow

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/configuration.md"
SCHEMA = ROOT / "schemas/config.schema.json"


def page() -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, described in json.loads(SCHEMA.read_text())["properties"].items():
        default = f"`{json.dumps(described['default'])}`" if "default" in described else ""
        rows.append(f"| `{key}` | {default} | {described['description']} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"(?m)^\| Key \|.*\n(?:\|.*\n)*", lambda _: table, PAGE.read_text(), count=1)


def schedule_examples() -> dict[Path, str]:
    workflow = Workflow("00:30", "UTC", 2, None, ("CLAUDE_CODE_OAUTH_TOKEN",), ("claude",))
    files = {"github-workflow.yml": workflow.text}
    for scheduler, home, state, tools in (
        ("launchd", "/Users/you", "Library/Application Support", "/opt/homebrew/bin"),
        ("systemd", "/home/you", ".local/state", "/usr/local/bin"),
    ):
        path = f"{home}/.local/bin:{tools}:/usr/bin:/bin:/usr/sbin:/sbin"
        job = Job(
            scheduler=scheduler,
            name="shop-0123abcd",
            at="00:30",
            root=f"{home}/code/shop",
            python=f"{home}/.local/share/compound/venv/bin/python",
            top=1,
            environment={"PATH": path, "HOME": home, "LANG": "en_US.UTF-8"},
            logs=f"{home}/{state}/compound/0123abcd4567ef89/schedule/logs",
        )
        files |= {file.name: text for file, text in SCHEDULERS[scheduler].files(job).items()}
    return {ROOT / "examples" / name: text for name, text in files.items()}


if __name__ == "__main__":
    for file, text in {PAGE: page(), **schedule_examples()}.items():
        file.write_text(text)
