"""Reads a git remote's address, in any of the spellings that git takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from orchestrator.system.files import expand_home

_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\[[^]/]+]|[^/:]+)(?P<port>:\d*)?/(?P<path>.+)"
)
_SCP_STYLE = re.compile(r"(?:[^/@]+@)?(?P<host>\[[^]/]+]|\w[^/:]*):(?!//)(?P<path>.+)")
_FILE_URL = re.compile(r"(?i)file://[^/]*(/.*)")
# Forges serve one repository under several hosts, and put these before or into its path.
_SERVICE_HOST = re.compile(r"^(?:www|ssh|altssh)\.(?=.+\.)")
_SERVICE_PATH = re.compile(r"^(?:~|v3|scm)/(?=.+/)|^~/|(?<=/)_git/")
_NUMERIC_HOST = re.compile(r"[\d.]+|.*:.*")


@dataclass(frozen=True)
class Address:
    host: str
    port: str
    """With its colon, or empty."""
    path: str
    over_ssh: bool


def parse_address(url: str) -> Address | None:
    """None for a path on this machine."""
    if _FILE_URL.match(url):
        return None
    if match := _URL.fullmatch(url):
        over_ssh = "ssh" in match["scheme"].lower()
        return Address(match["host"].lower(), match["port"] or "", match["path"], over_ssh)
    match = _SCP_STYLE.fullmatch(url)
    return Address(match["host"].lower(), "", match["path"], True) if match else None


def real_host(address: Address, output_of: Callable[..., str]) -> str:
    """The host behind an ssh alias. `ssh -G` reads its settings and connects to nothing."""
    if not address.over_ssh or address.host.startswith("-"):
        return address.host
    found = re.search(r"(?m)^hostname (\S+)", output_of("ssh", "-G", address.host))
    # A name that ssh pins to a number is still the name that https uses.
    is_pinned = found and "." in address.host and _NUMERIC_HOST.fullmatch(found[1])
    return found[1].lower() if found and not is_pinned else address.host


def repository_name(host: str, path: str) -> str:
    """The same for every spelling of one repository, such as `github.com/acme/shop`."""
    plain = "/".join(filter(None, unquote(path).casefold().split("/")))
    plain = _SERVICE_PATH.sub("", plain.removesuffix(".git").rstrip("/"))
    return f"{_SERVICE_HOST.sub('', host.strip('[]').rstrip('.'))}/{plain}"


def local_path(url: str, base: Path) -> Path:
    """Where an address that is no host's leads from `base`."""
    written = unquote(match[1]) if (match := _FILE_URL.match(url)) else url
    return (base / expand_home(written)).resolve()
