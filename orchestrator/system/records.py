"""Reads our own records in the state folder, and sets a damaged one aside so that work goes on."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Meta

from orchestrator.core.text import one_line, shorten
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import write_text
from orchestrator.system.text import numbered

T = TypeVar("T")
UnixTime = Annotated[float, Meta(ge=0, le=1e11)]

_FOLDER = "set-aside"
_WHY = ".why"
# Any reader may come upon damage, however far it is from the terminal. The console shows this log.
_log = logging.getLogger(__name__)


class DamagedRecord(BadEnvironment):
    """A record of ours that no release of compound could read."""


class FromNewerRelease(BadEnvironment):
    """Such a record is sound, so it stays where it is."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is from a newer compound.", "Upgrade compound.")


def read_record(
    state_dir: Path, name: str, decode: Callable[[object], T], version: int, fix: str = ""
) -> T | None:
    """None if the state folder has no such file, or it was damaged.

    `decode` takes the file's JSON, and raises ValueError if that does not fit.
    """
    path = state_dir / name
    try:
        document = parse_record(path.read_bytes())
        if isinstance(document, dict) and is_newer(document.get("version"), version):
            raise FromNewerRelease(path)
        return decode(document)
    except FileNotFoundError:
        return None
    except (ValueError, IsADirectoryError, PermissionError) as error:
        fault = shorten(one_line(str(error)), 200)
        set_aside(state_dir, path, DamagedRecord(f"{path} is damaged ({fault}).", fix))
        return None


def parse_record(content: bytes) -> Any:
    """Raises ValueError unless the content is JSON."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is no number")

    try:
        return json.loads(content, parse_constant=refuse)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def is_newer(version: object, ours: int) -> bool:
    return type(version) is int and version > ours


def set_aside(state_dir: Path, path: Path, damage: DamagedRecord, is_in_use: bool = False) -> None:
    """`path` is the record's file or folder. One that is in use is passed over, and stays."""
    outcome = "It is left out"
    with suppress(OSError):
        if not is_in_use:
            outcome = f"It is set aside, whole, as {_move(state_dir, path, damage.problem)}"
    _log.warning(f"{damage.problem} {outcome}. {damage.fix}".rstrip())


def records_set_aside(state_dir: Path) -> list[Path]:
    paths = sorted((state_dir / _FOLDER).glob("[!.]*"))
    return [path for path in paths if path.suffix != _WHY]


def _move(state_dir: Path, path: Path, why: str) -> Path:
    (folder := state_dir / _FOLDER).mkdir(exist_ok=True)
    place = next(folder / name for name in numbered(path.name) if not (folder / name).exists())
    path.rename(place)
    with suppress(OSError):
        write_text(place.with_name(place.name + _WHY), why + "\n")
    return place
