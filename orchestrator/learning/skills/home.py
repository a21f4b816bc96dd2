"""The home's plain files: its settings, USER.md and the pins."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator.core.places import store_home
from orchestrator.learning.skills.ladder import PROPOSAL_DAYS, Tier
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_text, write_text


@dataclass(frozen=True)
class Settings:
    user_char_limit: int = 1500
    proposal_ttl_days: float = PROPOSAL_DAYS
    verifier_model: str = ""
    log_token_usage: bool = False


_SETTINGS: dict[str, tuple[str, tuple[type, ...], str]] = {
    "user_char_limit": ("memory", (int,), "a whole number from 1 to 1000000"),
    "proposal_ttl_days": ("skills", (int, float), "a number above 0, up to 1000000"),
    "verifier_model": ("skills", (str,), "a model's name"),
    "log_token_usage": ("privacy", (bool,), "true or false"),
}


@dataclass(frozen=True)
class Home:
    path: Path

    @cached_property
    def skills(self) -> Path:
        return self.path / "skills"

    @property
    def config_file(self) -> Path:
        return self.path / "config.json"

    @property
    def user_file(self) -> Path:
        return self.path / "USER.md"

    def folder(self, tier: Tier, name: str = "") -> Path:
        return self.skills / f".{tier}/{name}"

    def is_empty(self) -> bool:
        return not any(any(self.names(tier)) for tier in Tier)

    def names(self, tier: Tier) -> Iterator[str]:
        """Of the folders in a tier, and of the links, which may lead to one."""
        with suppress(FileNotFoundError), os.scandir(self.folder(tier)) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and (entry.is_symlink() or entry.is_dir()):
                    yield entry.name

    @cached_property
    def settings(self) -> Settings:
        text = _text_if_there(self.config_file)
        return read_settings(text, self.config_file) if text.strip() else Settings()

    def user_text(self) -> str:
        return _text_if_there(self.user_file).replace("\r\n", "\n").strip()

    def pins(self) -> set[str]:
        return set(_text_if_there(self.skills / ".pinned").split())

    def save_pins(self, names: set[str]) -> None:
        write_text(self.skills / ".pinned", "".join(f"{name}\n" for name in sorted(names)))


def find_home() -> Home:
    return Home(Path(store_home()).absolute())


def is_unattended() -> bool:
    """The second marks all that a run starts, and so the checks that run an agent's code too."""
    return any(name.startswith(("COMPOUND_PHASE", "COMPOUND_OWNER_")) for name in os.environ)


def read_settings(text: str, source: object) -> Settings:
    document = parse_json(text, source)
    values: dict[str, Any] = {}
    for key, (group, kinds, wanted) in _SETTINGS.items():
        section = document.get(group, {}) if isinstance(document, dict) else None
        if not isinstance(section, dict):
            raise BadInput(
                f'{source} should be an object, and so should its "{group}".', "Mend it."
            )
        if (value := section.get(key)) is None:
            continue
        if type(value) is float and value.is_integer():
            value = int(value)
        if type(value) not in kinds or (int in kinds and not 0 < value <= 1_000_000):
            raise BadInput(f"{source}: {group}.{key} is {value!r:.60}.", f"Make it {wanted}.")
        values[key] = value.strip() if isinstance(value, str) else value
    return Settings(**values)


def _text_if_there(path: Path) -> str:
    return read_text(path) if path.exists() else ""
