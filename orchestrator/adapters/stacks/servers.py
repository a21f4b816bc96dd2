"""The database servers that CI's jobs have, and how a tree gets its own."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from orchestrator.adapters.ci.jobs import CiService, image_name, is_unresolved
from orchestrator.adapters.ci.scripts import CiCommand, expanded
from orchestrator.adapters.ci.yaml_files import (
    UnreadableYaml,
    as_list,
    as_mapping,
    as_text,
    read_or_empty,
)
from orchestrator.adapters.services import ServiceKind, ServiceRecipe, service_recipe
from orchestrator.adapters.stacks.addresses import (
    USUAL_PORTS,
    Addresses,
    env_file_values,
    kind_named,
    own_port,
)
from orchestrator.adapters.stacks.findings import Sourced
from orchestrator.system.git import Git

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_LOADED_BY_ITSELF = (".env", ".env.test", ".env.testing")
_STARTS = re.compile(
    r"systemctl (?:re)?start|service \S+ (?:re)?start|init\.d/|brew services|docker run"
)
_NO_SETTINGS = (
    "*.md", "*.rst", "*.txt", "*.lock", "*lock.*", "*.svg", "*.csv", "*.sql", "*compose*",
    "*docs/*", "*Dockerfile*", "*example*", "*sample*", ".github/*", ".gitlab*", "*prod*",
    "compound.*", "*.tf",
)  # fmt: skip
# As in getenv("DB_PORT", 5432), process.env.DB_PORT || 5432 and ${DB_PORT:5432}.
_WITH_DEFAULT = re.compile(
    r"""\b([A-Z][A-Z\d_]{0,60}(?:PORT|UR[LI]|DSN))["'\])]{0,3}\s*(?:,|\|\||\?\?|or|:-?|-|\{)\s*"""
    r"""(?:default=)?["'`]?(\d{4}\b|\w[\w+:]{0,30}://[^\s"'`}]{1,200})"""
)
_MOST_LINES = 500


@dataclass(frozen=True)
class Server:
    kind: ServiceKind
    source: str
    recipe: ServiceRecipe
    defaults: Mapping[str, Sourced]
    """Variables that would otherwise lead to the usual port, pointed at the tree's."""
    fixed_in: str | None
    """A file that names the usual port with no variable to change it."""


def services_started(commands: Iterable[CiCommand], root: Path) -> Iterator[CiService]:
    """Those that a step starts, as opposed to those that the job declares."""
    for command in commands:
        if compose := re.match(r"(?:sudo )?docker[ -]compose(.*) up\b(.*)", command.text):
            yield from _composed(root, command, compose[1], compose[2].split())
        elif _STARTS.search(command.text) and (kind := kind_named(command.text)):
            env = dict(re.findall(r"""(?:-e|--env)[ =]["']?(\w+)=["']?([^\s"']*)""", command.text))
            yield CiService(kind, (), tuple(re.findall(r"-p (\d+):", command.text)), env)


def _composed(
    root: Path, command: CiCommand, options: str, names: Collection[str]
) -> Iterator[CiService]:
    files = re.findall(r"(?:-f|--file)[ =]([\w./-]+)", options) or _COMPOSE_FILES
    known = _committed_values(root, Path(command.folder, ".env").as_posix()) | command.env
    for file in files:
        services = as_mapping(read_or_empty(root / command.folder / file).get("services"))
        for name in [name for name in services if name in names] or services:
            service = as_mapping(services[name])
            written = service.get("environment")
            pairs = (as_text(line).partition("=")[::2] for line in as_list(written))
            listed = as_mapping(written) or dict(pairs)
            plain = {key: re.sub(r":?\?[^}]*", "", as_text(text)) for key, text in listed.items()}
            ports = " ".join(map(as_text, as_list(service.get("ports"))))
            if kind_named(image := image_name(as_text(service.get("image")))):
                env = {key: expanded(text, known) for key, text in plain.items()}
                yield CiService(image, (name,), tuple(re.findall(r"(\d{4,5}):", ports)), env)


def server_for(
    kind: ServiceKind,
    service: CiService,
    source: str,
    variables: Mapping[str, str],
    addresses: Addresses,
    root: Path,
    folders: Sequence[str],
) -> Server:
    """`variables` are those of the jobs, and `folders` those that their commands run in."""
    defaults, fixed_in = _defaults_in_the_project(kind, addresses, root, folders)
    known = {name: value.text for name, value in defaults.items()} | dict(variables)
    user, password, database = _login(kind, service.env, known)
    recipe = service_recipe(kind, user, password, database)
    clients = {
        "postgres": {"PGHOST": recipe.host, "PGPORT": recipe.port, "PGUSER": user or "postgres"},
        "mysql": {"MYSQL_HOST": recipe.host, "MYSQL_TCP_PORT": recipe.port},
        "redis": {"REDIS_URL": f"redis://{recipe.host}:{recipe.port}"},
    }[kind]
    if kind == "mysql" and os.path.lexists(root / "artisan"):  # Laravel's own defaults.
        clients |= {"DB_HOST": recipe.host, "DB_PORT": recipe.port}
    usual = {} if recipe.missing_program and kind == "redis" else clients
    defaults = {name: Sourced(value, source) for name, value in usual.items()} | defaults
    return Server(kind, source, recipe, defaults, fixed_in)


def _login(kind: ServiceKind, own: Mapping[str, str], jobs: Mapping[str, str]) -> list[str]:
    """The service's own settings, or else what the job logs in with."""
    urls = (re.match(r"([\w+:]+)://([^:@/]*):?([^@/]*)@[^/]*/?([\w-]*)", v) for v in jobs.values())
    url = next((url.groups()[1:] for url in urls if url and kind_named(url[1]) == kind), ("",) * 3)
    prefix = "REDIS" if kind == "redis" else r"(?:DB|DATABASE|PG|POSTGRES\w{0,2}|MYSQL|MARIADB)"
    login = []
    parts = ("USER(?:NAME)?", "(?:ROOT_)?PASSWORD", "(?:DB|DATABASE|NAME)")
    for part, in_url in zip(parts, url, strict=True):
        named = [
            [v for name, v in sorted(env.items()) if re.fullmatch(f"{prefix}_?{part}", name)]
            for env in (own, jobs)
        ]
        candidates = [*named[0], unquote(in_url), *named[1]]
        login.append(
            next((value for value in candidates if value and not is_unresolved(value)), "")
        )
    return login


def _committed_values(root: Path, name: str) -> dict[str, str]:
    """The user's own .env is not committed, and is none of detection's business."""
    is_there = os.path.lexists(root / name)
    values = env_file_values(Git(root).ask("show", f":{name}") or "") if is_there else {}
    with suppress(UnreadableYaml):
        return {name: expanded(value, values) for name, value in values.items()}
    return values


def _defaults_in_the_project(
    kind: ServiceKind, addresses: Addresses, root: Path, folders: Sequence[str]
) -> tuple[dict[str, Sourced], str | None]:
    port, fixed_in = USUAL_PORTS[kind], None
    written: dict[str, dict[str, str]] = {}
    search = ("grep", "-Iz", "-E", rf"(^|[^0-9.]){port}([^0-9]|$)|{kind}[a-z0-9+]*://", "--")
    found = Git(root).ask(*search, *(f":!{pattern}" for pattern in _NO_SETTINGS)) or ""
    for line in found.split("\n")[:_MOST_LINES]:
        file, _, text = line[:1000].partition("\0")
        if text.lstrip().startswith(("#", "//", "*")):
            continue
        if default := _WITH_DEFAULT.search(text):
            written.setdefault(file, {})[default[1]] = default[2]
        elif port in text and kind in addresses.in_text(text).targets and ".env" not in file:
            fixed_in = fixed_in or file
    for name in (Path(folder, name).as_posix() for folder in folders for name in _LOADED_BY_ITSELF):
        written[name] = _committed_values(root, name)
    defaults = {}
    for file, values in written.items():
        hosts = {f"{n[:-4]}HOST": "localhost" for n, v in values.items() if v == port}
        for name, value in addresses.in_variables(hosts | values).items():
            if kind in value.targets and "$" in value.text.replace(own_port(kind), ""):
                fixed_in = fixed_in or file
            elif kind in value.targets:
                defaults[name] = Sourced(value.text, file)
    return defaults, fixed_in
