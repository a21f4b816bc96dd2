"""The archive of a store: compounded's tar.gz, with fields added.

Nothing in one is believed until it is checked. No member is ever extracted, so none can choose
where it lands.
"""

import gzip
import io
import json
import tarfile
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Any, TypeVar, cast

import msgspec

from orchestrator.core.files import OWNER_ONLY, replace_file
from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import TIMES, Skill, SkillEvent, forced_key
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    REASON_FILE,
    SKILL_FILE,
    VERDICT_FILE,
    SkillContent,
    normalised,
    require_name,
    saved_verdict,
    sidecar,
)
from orchestrator.learning.skills.ladder import ACTIVE, SkillStanding, Tier
from orchestrator.learning.skills.opening import described
from orchestrator.learning.skills.scan import require_clean
from orchestrator.learning.skills.store import SkillStore
from orchestrator.system.errors import BadInput
from orchestrator.system.files import MAX_FILE_BYTES, parse_json, to_bytes, to_text
from orchestrator.system.identity import load_checkouts, portable
from orchestrator.system.redaction import redact

MANIFEST, SKILLS = "compounded-manifest.json", "skills.json"
ARCHIVE_VERSION = 1
"""compounded's number, since it can read what we write."""
OUR_VERSION = 1
MAX_UNPACKED_BYTES, MAX_INDEX_BYTES, MAX_MEMBERS = 200_000_000, 100_000_000, 100_000
_LONGEST_PATH = 200
_NEXT_STEP = "Import only what `compound skills export` or compounded wrote."
_AGAIN = "Export it again."
T = TypeVar("T")
_Number = Annotated[float, msgspec.Meta(ge=0, lt=2**35)] | None


class _Versions(msgspec.Struct):
    """All that is read of the manifest."""

    archive_version: _Number = None
    compound_version: _Number = None


class _ArchivedEvent(msgspec.Struct):
    type: str
    at: _Number = None
    detail: dict[str, Any] | None = None
    key: str | None = None


class _ArchivedSkill(msgspec.Struct, kw_only=True):
    """An item of skills.json. compounded leaves out the last fields, and writes many nulls."""

    name: str
    state: str | None = None
    skill_md: str
    verification_hint: str | None = None
    verification_verdict: dict[str, Any] | None = None
    rejection_reason: str | None = None
    use_count: _Number = None
    correction_count: _Number = None
    clean_uses_since_correction: _Number = None
    proposed_at: _Number = None
    verified_at: _Number = None
    last_used_at: _Number = None
    last_promoted_at: _Number = None
    last_demoted_at: _Number = None
    pinned: bool | None = None
    held_from: Tier | None = None
    project: str | None = None
    confined: bool | None = None
    events: list[_ArchivedEvent] | None = None


@dataclass(frozen=True)
class Arrival:
    """A skill from an archive that has passed every check."""

    skill: Skill
    """With the standing that it had where it came from."""
    content: SkillContent
    sidecars: dict[str, str]
    """The hidden files, by name."""
    times: dict[str, int]
    """By the database's column."""
    events: list[SkillEvent]


def exported(store: SkillStore) -> tuple[dict[str, bytes], int]:
    """The files of an archive, and the number of skills in them. Broken skills are left out."""
    files, entries = {}, []
    for skill in store.sound_skills():
        content = store.content(skill)
        entries.append(_archived(store, skill, content.text))
        for path, data in {SKILL_FILE: to_bytes(content.text), **content.others}.items():
            files[f"skills/{skill.tier}/{skill.name}/{path}"] = data
    tiers = Counter(entry.state for entry in entries)
    manifest = {
        "archive_version": ARCHIVE_VERSION,
        "compound_version": OUR_VERSION,
        "exported_at": store.now,
        "exported_at_iso": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(store.now)),
        "include_pending": True,
        "skill_count": len(entries),
        "skill_states": {tier: tiers[tier] for tier in Tier},
    }
    texts = {
        MANIFEST: json.dumps(manifest, indent=2),
        SKILLS: json.dumps(msgspec.to_builtins(entries)),
    }
    texts["USER.md"] = redact(store.home.user_text()) + "\n"
    if store.home.config_file.exists():
        files["config.json"] = store.home.config_file.read_bytes()
    return {name: to_bytes(text) for name, text in texts.items()} | files, len(entries)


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


def arrivals(
    files: Mapping[str, bytes], path: Path, is_own: bool
) -> tuple[list[Arrival], dict[str, str]]:
    """The skills that may come in, and why each of the others may not."""
    versions = _decoded_file(files, MANIFEST, _Versions, path)
    if _whole(versions.archive_version) > ARCHIVE_VERSION or (
        _whole(versions.compound_version) > OUR_VERSION
    ):
        raise BadInput(f"{path} is in a newer format.", "Upgrade compound.")
    beside: dict[str, dict[str, bytes]] = defaultdict(dict)
    for name, content in files.items():
        *folder, inner = name.split("/", 3)
        if inner != SKILL_FILE and "/." not in name and "/__pycache__" not in name:
            beside["/".join(folder)][inner] = content
    found, refused = [], {}
    # Each is decoded by itself, so that a bad one keeps out no other.
    for number, item in enumerate(_decoded_file(files, SKILLS, list[Any], path), 1):
        written = item.get("name") if isinstance(item, dict) else None
        name = shorten(one_line(str(written or f"entry {number}")), 80)
        try:
            entry = _decoded(item, _ArchivedSkill, f"Its entry in {SKILLS}")
            found.append(_arrival(entry, name, beside[f"skills/{entry.state}/{name}"], is_own))
        except BadInput as error:
            refused[name] = error.problem
    return found, refused


def text_in(files: Mapping[str, bytes], name: str) -> str:
    return normalised(to_text(files.get(name, b"")))


def _archived(store: SkillStore, skill: Skill, text: str) -> _ArchivedSkill:
    folder, standing, row = store.folder(skill), skill.standing, store.database.row(skill.name)
    assert row is not None
    return _ArchivedSkill(
        name=skill.name,
        state=skill.tier,
        skill_md=text,
        verification_hint=sidecar(folder, HINT_FILE) or row["verification_hint"],
        verification_verdict=saved_verdict(folder) or None,
        rejection_reason=sidecar(folder, REASON_FILE) or None,
        use_count=standing.uses,
        correction_count=standing.corrections,
        clean_uses_since_correction=standing.streak,
        proposed_at=standing.proposed_at,
        **{column: row[column] for column in TIMES},
        pinned=standing.pinned,
        held_from=standing.held_from,
        project=skill.project and portable(skill.project, load_checkouts()),
        confined=skill.confined,
        events=[
            _ArchivedEvent(event.kind, event.at, event.detail, event.key)
            for event in store.history(skill.name)
        ],
    )


def _arrival(entry: _ArchivedSkill, name: str, others: dict[str, bytes], is_own: bool) -> Arrival:
    require_name(name, SKILLS)
    _require_writable(name, [SKILL_FILE, *others])
    content = SkillContent(normalised(entry.skill_md), others)
    forced = is_own and forced_key(content.digest) in (event.key for event in entry.events or ())
    document = content.checked(f"{name}/{SKILL_FILE}", forced)
    hint, verdict = entry.verification_hint or "", entry.verification_verdict
    require_clean(hint, f"The hint of {name}")
    tier = _decoded((entry.state or "").removeprefix(".") or Tier.PROPOSED, Tier, "Its state")
    standing = SkillStanding(
        tier=tier,
        proposed_at=_whole(entry.proposed_at),
        uses=_whole(entry.use_count),
        streak=_whole(entry.clean_uses_since_correction),
        corrections=_whole(entry.correction_count),
        pinned=bool(entry.pinned),
        held_from=entry.held_from if tier in ACTIVE else None,
    )
    project = one_line(entry.project or "") or None
    skill = Skill(name, standing, content.digest, project=project, confined=bool(entry.confined))
    return Arrival(
        described(skill, document, hint),
        content,
        sidecars={
            HINT_FILE: hint,
            VERDICT_FILE: redact(json.dumps(verdict)) if verdict else "",
            REASON_FILE: redact(entry.rejection_reason or ""),
        },
        times={column: at for column in TIMES if (at := _whole(getattr(entry, column)))},
        events=[_event(name, event) for event in entry.events or ()],
    )


def _event(name: str, event: _ArchivedEvent) -> SkillEvent:
    if not (kind := one_line(event.type)):
        raise BadInput(f"An event of {name} has no type.", _AGAIN)
    key = one_line(event.key or "") or None
    return SkillEvent(name, kind, _whole(event.at), event.detail or {}, key)


def _whole(number: float | None) -> int:
    return int(number or 0)


def _decoded_file(files: Mapping[str, bytes], name: str, kind: type[T], path: Path) -> T:
    source = f"{name} in {path}"
    return _decoded(parse_json(text_in(files, name), source), kind, source)


def _decoded(value: object, kind: type[T], source: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = shorten(one_line(str(error)), 200)
        raise BadInput(f"{source} cannot be used: {cause}.", _AGAIN) from error


def _require_writable(name: str, paths: list[str]) -> None:
    lower = {path.lower() for path in paths}  # As macOS sees them.
    folders = {str(folder) for path in lower for folder in Path(path).parents}
    too_long = any(len(path.encode()) > _LONGEST_PATH for path in paths)
    if len(lower) < len(paths) or lower & folders or too_long:
        raise BadInput(f"The files of {name} have names that clash or are too long.", _AGAIN)


class _Bounded:
    """Limits what is unpacked, since tarfile reads a long header before we see its size."""

    def __init__(self, stream: gzip.GzipFile, path: Path) -> None:
        self._stream, self._path = stream, path

    def read(self, size: int) -> bytes:
        if self._stream.tell() > MAX_UNPACKED_BYTES:
            raise _too_large(self._path)
        return self._stream.read(size)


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
