"""Says pip's settings in uv's terms, since uv reads none of them."""

import ast
import re
from dataclasses import dataclass

_LISTED = re.compile(r"(?m)^(global|install|:env:)\.([\w-]+)=(.*)$")
_WEAKEST_FIRST = ("global", "install", ":env:")
_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "constraint": "UV_CONSTRAINT",
    "build-constraint": "UV_BUILD_CONSTRAINT",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
}
_LISTS = {"extra-index-url": " ", "find-links": ",", "constraint": " ", "trusted-host": " "}
_SWITCHES = {"no-index": "--no-index", "pre": "--prerelease=allow", "no-cache-dir": "--no-cache"}
_TRUE = ("1", "true", "yes", "on", "y", "t")
# These have no say in which packages are installed.
_HARMLESS = {
    "timeout", "default-timeout", "retries", "disable-pip-version-check", "cache-dir", "no-input",
    "progress-bar", "no-color", "quiet", "verbose", "require-virtualenv", "root-user-action",
    "break-system-packages", "no-warn-script-location", "no-python-version-warning", "config-file",
}  # fmt: skip


@dataclass(frozen=True)
class UvSettings:
    options: list[str]
    variables: dict[str, str]
    """An index's address may hold a password, so it is kept off the command line."""


def for_uv(listing: str) -> UvSettings | None:
    """`listing` is what `pip config list` prints. None if uv could install something else."""
    found = sorted(_LISTED.findall(listing), key=lambda item: _WEAKEST_FIRST.index(item[0]))
    try:
        settings = {name: str(ast.literal_eval(value)).strip() for _, name, value in found}
    except (ValueError, SyntaxError):
        return None
    # pip takes the best version of all indexes, and knows nothing of uv.toml or [tool.uv].
    uv = UvSettings(["--index-strategy=unsafe-best-match", "--no-config", "--no-sources"], {})
    for name, value in settings.items():
        if name in _HARMLESS or not value:
            continue
        if name in _SWITCHES:
            uv.options.extend([_SWITCHES[name]] if value.lower() in _TRUE else [])
        elif name in _VARIABLES:
            uv.variables[_VARIABLES[name]] = (
                _LISTS[name].join(value.split()) if name in _LISTS else value
            )
        else:
            return None
    return uv
