"""Rewrites the table of keys in configuration.md from the schema."""

import json
import re
from pathlib import Path

PAGE = Path(__file__).with_name("configuration.md")
SCHEMA = PAGE.parents[1] / "schemas/config.schema.json"


def page() -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, described in json.loads(SCHEMA.read_text())["properties"].items():
        default = f"`{json.dumps(described['default'])}`" if "default" in described else ""
        rows.append(f"| `{key}` | {default} | {described['description']} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"(?m)^\| Key \|.*\n(?:\|.*\n)*", lambda _: table, PAGE.read_text(), count=1)


if __name__ == "__main__":
    PAGE.write_text(page())
