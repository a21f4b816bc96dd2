"""The folder that holds the store, and its plain files: the settings, USER.md and the pins."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec

from orchestrator.core.settings import store_home
from orchestrator.core.text import unix_line_ends
from orchestrator.learning.skills.ladder import PROPOSAL_DAYS, Tier
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_prose, read_text, write_text

_Characters = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
_Days = Annotated[float, msgspec.Meta(gt=0, le=1_000_000)]
_WholeDays = Annotated[int, msgspec.Meta(gt=0, le=1_000_000)]


@dataclass(frozen=True)
class SkillSettings:
    user_char_limit: int = 1500
    proposal_ttl_days: float = PROPOSAL_DAYS
    verifier_model: str = ""
    log_token_usage: bool = False


@dataclass(frozen=True)
class SkillHome:
    path: Path

    @property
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
    def settings(self) -> SkillSettings:
        text = _text_if_there(self.config_file)
        return read_settings(text, self.config_file) if text.strip() else SkillSettings()

    def user_text(self) -> str:
        text = read_prose(self.user_file) if self.user_file.exists() else ""
        return unix_line_ends(text).strip()

    def pins(self) -> set[str]:
        return set(_text_if_there(self.skills / ".pinned").split())

    def save_pins(self, names: set[str]) -> None:
        write_text(self.skills / ".pinned", "".join(f"{name}\n" for name in sorted(names)))


def find_home() -> SkillHome:
    return SkillHome(Path(store_home()).absolute())


def is_unattended() -> bool:
    """COMPOUND_PHASE marks an agent. COMPOUND_OWNER_ also marks the checks that run its code."""
    return any(name.startswith(("COMPOUND_PHASE", "COMPOUND_OWNER_")) for name in os.environ)


class _MemorySection(msgspec.Struct, frozen=True):
    user_char_limit: _Characters | None = None


class _SkillsSection(msgspec.Struct, frozen=True):
    proposal_ttl_days: _WholeDays | _Days | None = None
    verifier_model: str | None = None


class _PrivacySection(msgspec.Struct, frozen=True):
    log_token_usage: bool | None = None


class _ConfigFile(msgspec.Struct, frozen=True):
    """The part of compounded's config.json that is used. A null stands for the default."""

    memory: _MemorySection = _MemorySection()
    skills: _SkillsSection = _SkillsSection()
    privacy: _PrivacySection = _PrivacySection()


def read_settings(text: str, source: object) -> SkillSettings:
    try:
        # Not strict, so that 10.0 is a whole number.
        config = msgspec.convert(parse_json(text, source), _ConfigFile, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(
            f"{source} has a setting that cannot be used: {error}.",
            "Mend it, or delete it to get the default.",
        ) from error
    default = SkillSettings()
    return SkillSettings(
        config.memory.user_char_limit or default.user_char_limit,
        config.skills.proposal_ttl_days or default.proposal_ttl_days,
        (config.skills.verifier_model or "").strip(),
        bool(config.privacy.log_token_usage),
    )


def _text_if_there(path: Path) -> str:
    return read_text(path) if path.exists() else ""
