"""Where the project's config and the user's skill store lie, and how config keys are spelled."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CONFIG_NAME = "compound.config.json"
# Other tools use these names too, so such a file is ours only if it has one of our own keys.
_SHARED_NAMES = ("config.json", "scripts/compound/config.json")
_TELLTALE = re.compile(
    r'"(qualityChecks|reportsDir|branchPrefix|analyzeCommand|(?:agent|acp)Command)"\s*:'
    r'|"tool"\s*:\s*"(amp|claude|codex|gemini|copilot|opencode|qwen|cursor)"'
)
_NUMBER = re.compile(r"\s*\d{1,9}(?:\.\d{1,2})?\s*")
_KEYS = ("qualityChecks", "protectedPaths", "checkTimeoutMinutes")


def store_home() -> str:
    written = os.environ.get("COMPOUNDED_HOME") or "~/.claude/compounded"
    return os.path.expanduser(written)  # noqa: PTH111 - Path raises on an unknown ~user


def find_config(root: Path) -> Path | None:
    if (root / CONFIG_NAME).exists():
        return root / CONFIG_NAME
    for path in (root / name for name in _SHARED_NAMES):
        if path.is_file() and _TELLTALE.search(path.read_text("utf-8", errors="replace")):
            return path
    return None


def folded_key(written: str) -> str:
    """Case, spaces, hyphens and underscores do not matter in a config's keys."""
    return re.sub(r"[\s_-]", "", written).lower()


def as_number(value: Any) -> Any:
    """25 for "25", since compound-product read its config with jq, to which they are the same.
    Any other value stays as it is."""
    return float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value


def checking_keys(document: Mapping[str, Any]) -> dict[str, Any]:
    """The values that decide how work is checked. A key's exact spelling wins over any other."""
    folded = {folded_key(key): value for key, value in document.items() if value is not None}
    values = {key: document.get(key, folded.get(folded_key(key))) for key in _KEYS}
    return {key: value for key, value in values.items() if value is not None}
