"""Chooses a repository's remote, and reads its address in any spelling that git takes."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import expand_home
from orchestrator.system.git import Git

_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\[[^]/]+]|[^/:]+)(?P<port>:\d*)?/(?P<path>.+)"
)
_SCP_STYLE = re.compile(r"(?:[^/@]+@)?(?P<host>\[[^]/]+]|\w[^/:]*):(?!//)(?P<path>.+)")
_FILE_URL = re.compile(r"(?i)file://[^/]*(/.*)")
# Forges serve one repository under several hosts, and put these before or into its path.
_SERVICE_HOST = re.compile(r"^(?:www|ssh|altssh)\.(?=.+\.)")
_SERVICE_PATH = re.compile(r"^(?:~|v3|scm)/(?=.+/)|^~/|(?<=/)_git/")
_NUMERIC_HOST = re.compile(r"[\d.]+|.*:.*")
_SSH_SECONDS = 30


@dataclass(frozen=True)
class Address:
    host: str
    port: str
    """With its colon, or empty."""
    path: str
    over_ssh: bool


def own_remote(git: Git, names: list[str] | None = None) -> str | None:
    """Of several: origin, or else the one that branches follow. The others may be anybody's."""
    names = git("remote").split() if names is None else names
    if len(names) > 1 and "origin" not in names:
        lines = (git.ask("config", "--get-regexp", r"^branch\..*\.remote$") or "").splitlines()
        lines.sort(key=lambda line: not line.startswith(("branch.main.", "branch.master.")))
        names = [name for line in lines if (name := line.partition(" ")[2]) in names] or names
    return "origin" if "origin" in names else next(iter(names), None)


def parse_address(url: str) -> Address | None:
    """None for a path on this machine."""
    if _FILE_URL.match(url):
        return None
    if match := _URL.fullmatch(url):
        over_ssh = "ssh" in match["scheme"].lower()
        return Address(match["host"].lower(), match["port"] or "", match["path"], over_ssh)
    match = _SCP_STYLE.fullmatch(url)
    return Address(match["host"].lower(), "", match["path"], True) if match else None


def real_host(address: Address) -> str:
    """The host behind an ssh alias."""
    if not address.over_ssh or address.host.startswith("-"):
        return address.host
    found = re.search(r"(?m)^hostname (\S+)", _ssh_settings(address.host))
    # A name that ssh pins to a number is still the name that https uses.
    is_pinned = found and "." in address.host and _NUMERIC_HOST.fullmatch(found[1])
    return found[1].lower() if found and not is_pinned else address.host


def repository_name(host: str, path: str) -> str:
    """The same for every spelling of one repository, such as `github.com/acme/shop`."""
    plain = "/".join(filter(None, unquote(path).casefold().split("/")))
    plain = _SERVICE_PATH.sub("", plain.removesuffix(".git").rstrip("/"))
    return f"{_SERVICE_HOST.sub('', host.strip('[]').rstrip('.'))}/{plain}"


def local_path(url: str, base: Path) -> Path:
    """The folder that an address without a host names, seen from `base`."""
    written = unquote(match[1]) if (match := _FILE_URL.match(url)) else url
    return (base / expand_home(written)).resolve()


def _ssh_settings(host: str) -> str:
    """`ssh -G` prints its settings for the host, and connects to nothing."""
    with suppress(BadEnvironment, OSError):
        told = process.run(["ssh", "-G", host], cwd=Path("/"), env=os.environ, timeout=_SSH_SECONDS)
        return told.stdout if told.ok else ""
    return ""
