"""Reads and writes the tar.gz. No member is ever extracted, so none can choose where it lands."""

import gzip
import io
import json
import tarfile
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from orchestrator.core.files import OWNER_ONLY, replace_file
from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import TIMES, Skill, SkillEvent
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    REASON_FILE,
    SKILL_FILE,
    VERDICT_FILE,
    Content,
    normalised,
    require_name,
    sidecar,
)
from orchestrator.learning.skills.ladder import ACTIVE, Standing, Tier
from orchestrator.learning.skills.opening import described
from orchestrator.learning.skills.scan import require_clean
from orchestrator.learning.skills.store import Store
from orchestrator.system.errors import BadInput
from orchestrator.system.files import MAX_FILE_BYTES, parse_json, to_bytes
from orchestrator.system.identity import load_checkouts, portable
from orchestrator.system.redaction import redact

MANIFEST, SKILLS = "compounded-manifest.json", "skills.json"
MAX_UNPACKED_BYTES, MAX_INDEX_BYTES, MAX_MEMBERS = 200_000_000, 100_000_000, 100_000
_NEXT_STEP = "Import only what `compound skills export` or compounded wrote."


class _Bounded:
    """tarfile reads a long header by itself, before we could look at its size."""

    def __init__(self, stream: gzip.GzipFile, path: Path) -> None:
        self._stream, self._path = stream, path

    def read(self, size: int) -> bytes:
        if self._stream.tell() > MAX_UNPACKED_BYTES:
            raise _too_large(self._path)
        return self._stream.read(size)


def read_archive(path: Path) -> dict[str, bytes]:
    try:
        with gzip.open(path) as stream:
            bounded = _Bounded(stream, path)
            with tarfile.open(fileobj=cast(IO[bytes], bounded), mode="r|") as archive:
                files = dict(_files(archive, path))
            while bounded.read(1 << 20):  # The checksum is at the very end.
                continue
    except (
        gzip.BadGzipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        ValueError,
        RecursionError,
    ) as error:
        raise BadInput(
            f"{path} is not a whole tar.gz: {error}.", "Export or copy it again."
        ) from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if MANIFEST not in files:
        raise BadInput(f"{path} has no {MANIFEST}.", _NEXT_STEP)
    return files


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    unpacked = sum(len(content) + 2048 for content in files.values())
    if (
        unpacked > MAX_UNPACKED_BYTES
        or len(files[SKILLS]) > MAX_INDEX_BYTES
        or len(files) > MAX_MEMBERS
    ):
        raise BadInput("The store is too large for an archive.", "Copy its folder instead.")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), int(time.time())
            archive.addfile(member, io.BytesIO(content))
    replace_file(path, packed.getvalue(), OWNER_ONLY)


def _files(archive: tarfile.TarFile, path: Path) -> Iterator[tuple[str, bytes]]:
    total = 0
    for number, member in enumerate(archive, 1):
        name, total = PurePosixPath(member.name), total + member.size
        shown = shorten(ascii(member.name), 100)
        if name.is_absolute() or ".." in name.parts or not member.name.isprintable():
            raise BadInput(f"{path} holds {shown}, which would leave the store.", _NEXT_STEP)
        if not (member.isfile() or member.isdir()):
            raise BadInput(f"{path} holds {shown}, which is a link or a device.", _NEXT_STEP)
        limit = MAX_INDEX_BYTES if str(name) == SKILLS else MAX_FILE_BYTES
        if member.size > limit:
            raise BadInput(
                f"{path} holds {shown}, which is larger than {limit / 1e6:g} MB.", _NEXT_STEP
            )
        if total > MAX_UNPACKED_BYTES or number > MAX_MEMBERS:
            raise _too_large(path)
        if file := archive.extractfile(member):
            yield str(name), file.read()


def _too_large(path: Path) -> BadInput:
    return BadInput(
        f"{path} is too large: over {MAX_UNPACKED_BYTES / 1e6:g} MB unpacked, "
        f"or {MAX_MEMBERS:,} files.",
        _NEXT_STEP,
    )


ARCHIVE_VERSION = 1
"""compounded's number, since it can read what we write."""
OUR_VERSION = 1


def exported(store: Store) -> tuple[dict[str, bytes], int]:
    """The files, and the number of skills in them. Broken skills are left out."""
    files, entries = {}, []
    for skill in store.skills("problem = ''"):
        content = store.content(skill)
        entries.append(_entry(store, skill, content.text))
        for path, data in {SKILL_FILE: to_bytes(content.text), **content.others}.items():
            files[f"skills/{skill.tier}/{skill.name}/{path}"] = data
    tiers = Counter(entry["state"] for entry in entries)
    manifest = {
        "archive_version": ARCHIVE_VERSION,
        "compound_version": OUR_VERSION,
        "exported_at": store.now,
        "exported_at_iso": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(store.now)),
        "include_pending": True,
        "skill_count": len(entries),
        "skill_states": {tier: tiers[tier] for tier in Tier},
    }
    texts = {MANIFEST: json.dumps(manifest, indent=2), SKILLS: json.dumps(entries)}
    texts["USER.md"] = redact(store.home.user_text()) + "\n"
    if store.home.config_file.exists():
        files["config.json"] = store.home.config_file.read_bytes()
    return {name: to_bytes(text) for name, text in texts.items()} | files, len(entries)


def _entry(store: Store, skill: Skill, text: str) -> dict[str, Any]:
    folder, standing, verdict = store.folder(skill), skill.standing, None
    with suppress(ValueError):
        verdict = json.loads(sidecar(folder, VERDICT_FILE))
    row = store.database.execute("SELECT * FROM skills WHERE name = ?", (skill.name,)).fetchone()
    return {
        "name": skill.name,
        "state": skill.tier,
        "skill_md": text,
        "verification_hint": sidecar(folder, HINT_FILE) or row["verification_hint"],
        "verification_verdict": verdict,
        "rejection_reason": sidecar(folder, REASON_FILE) or None,
        "use_count": standing.uses,
        "correction_count": standing.corrections,
        "clean_uses_since_correction": standing.streak,
        **{column: row[column] for column in ("proposed_at", *TIMES)},
        "pinned": standing.pinned,
        "held_from": standing.held_from,
        "project": skill.project and portable(skill.project, load_checkouts()),
        "confined": skill.confined,
        "events": [
            {"type": event.kind, "at": event.at, "detail": event.detail, "key": event.key}
            for event in store.history(skill.name)
        ],
    }


_LARGEST_NUMBER = 2**35
_LONGEST_NAME = 200
_AGAIN = "Export it again."


@dataclass(frozen=True)
class Arrival:
    skill: Skill
    """With the standing that it had where it came from."""
    content: Content
    sidecars: dict[str, str]
    times: dict[str, int]
    events: list[SkillEvent]


def text_in(files: Mapping[str, bytes], name: str) -> str:
    return normalised(files.get(name, b"").decode(errors="replace"))


def arrivals(files: Mapping[str, bytes], path: Path) -> tuple[list[Arrival], dict[str, str]]:
    """The skills that may come in, and why each of the others may not."""
    manifest = parse_json(text_in(files, MANIFEST), f"{MANIFEST} in {path}")
    entries = parse_json(text_in(files, SKILLS), f"{SKILLS} in {path}")
    if not (isinstance(manifest, dict) and isinstance(entries, list)):
        raise BadInput(f"{path} is not an archive of skills.", _AGAIN)
    for field, known in (("archive_version", ARCHIVE_VERSION), ("compound_version", OUR_VERSION)):
        if _number(manifest, field) > known:
            raise BadInput(f"{path} is in a newer format.", "Upgrade compound.")
    beside: dict[str, dict[str, bytes]] = defaultdict(dict)
    for name, content in files.items():
        *folder, inner = name.split("/", 3)
        if inner != SKILL_FILE and "/." not in name and "/__pycache__" not in name:
            beside["/".join(folder)][inner] = content
    found, refused = [], {}
    for number, entry in enumerate(entries, 1):
        entry = entry if isinstance(entry, dict) else {}
        name = shorten(one_line(str(entry.get("name") or f"entry {number}")), 80)
        try:
            found.append(_arrival(entry, name, beside[f"skills/{entry.get('state')}/{name}"]))
        except BadInput as error:
            refused[name] = error.problem
    return found, refused


def _arrival(entry: dict[str, Any], name: str, others: dict[str, bytes]) -> Arrival:
    require_name(name, SKILLS)
    content = Content(normalised(_field(entry, "skill_md", str)), others)
    hint, verdict = (
        _field(entry, "verification_hint", str),
        _field(entry, "verification_verdict", dict),
    )
    _require_writable(name, [SKILL_FILE, *others])
    document = content.checked(f"{name}/{SKILL_FILE}")
    require_clean(hint, f"The hint of {name}")
    tier = _tier(entry, "state") or Tier.PROPOSED
    standing = Standing(
        tier=tier,
        proposed_at=_number(entry, "proposed_at"),
        uses=_number(entry, "use_count"),
        streak=_number(entry, "clean_uses_since_correction"),
        corrections=_number(entry, "correction_count"),
        pinned=_field(entry, "pinned", bool),
        held_from=_tier(entry, "held_from") if tier in ACTIVE else None,
    )
    project = one_line(_field(entry, "project", str)) or None
    skill = Skill(name, standing, content.digest, project=project)
    return Arrival(
        described(replace(skill, confined=_field(entry, "confined", bool)), document, hint),
        content,
        {
            HINT_FILE: hint,
            VERDICT_FILE: redact(json.dumps(verdict)) if verdict else "",
            REASON_FILE: redact(_field(entry, "rejection_reason", str)),
        },
        {column: at for column in TIMES if (at := _number(entry, column))},
        [_event(name, item) for item in _field(entry, "events", list)],
    )


def _event(name: str, item: Any) -> SkillEvent:
    item = item if isinstance(item, dict) else {}
    if not (kind := one_line(_field(item, "type", str))):
        raise BadInput(f"An event of {name} has no type.", _AGAIN)
    key = one_line(_field(item, "key", str)) or None
    return SkillEvent(name, kind, _number(item, "at"), _field(item, "detail", dict), key)


def _require_writable(name: str, paths: list[str]) -> None:
    lower = {path.lower() for path in paths}  # As macOS sees them.
    folders = {str(folder) for path in lower for folder in Path(path).parents}
    too_long = any(len(path.encode()) > _LONGEST_NAME for path in paths)
    if len(lower) < len(paths) or lower & folders or too_long:
        raise BadInput(f"The files of {name} have names that clash or are too long.", _AGAIN)


def _field(entry: dict[str, Any], key: str, kind: type) -> Any:
    value = entry.get(key)
    if value is not None and type(value) is not kind:
        raise _bad_value(key, value)
    return value or kind()


def _number(entry: dict[str, Any], key: str) -> int:
    value = entry.get(key) or 0
    if type(value) not in (int, float) or not 0 <= value < _LARGEST_NUMBER:
        raise _bad_value(key, value)
    return int(value)


def _tier(entry: dict[str, Any], key: str) -> Tier | None:
    name = _field(entry, key, str).removeprefix(".")
    if name and name not in list(Tier):
        raise _bad_value(key, name)
    return Tier(name) if name else None


def _bad_value(key: str, value: object) -> BadInput:
    return BadInput(f"The archive's {key} cannot be {value!a:.40}.", _AGAIN)
