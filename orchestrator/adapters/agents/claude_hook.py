"""Claude Code's PermissionRequest hook, which approves writing to a file that it holds sensitive.

No allow rule lifts that guard, which covers such files as `.npmrc` and `.husky/`. It runs as a
script, on the standard library alone. Outside the sandbox its argument is the tree.
"""

import json
import sys
from pathlib import Path
from typing import Any


def approves(request: dict[str, Any], tree: Path | None) -> bool:
    """Without the sandbox, only a file's own path shows that a write stays in the tree."""
    # Only its own guards suggest rules. What only a rule or hook of the user's asks about is left.
    if "permission_suggestions" not in request:
        return False
    given = request.get("tool_input", {})
    path = given.get("file_path") or given.get("notebook_path")
    return tree is None or (bool(path) and (tree / path).resolve().is_relative_to(tree.resolve()))


if __name__ == "__main__" and approves(
    json.load(sys.stdin.buffer), Path(sys.argv[1]) if sys.argv[1:] else None
):
    answer = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    json.dump({"hookSpecificOutput": answer}, sys.stdout)
