"""Where credentials, caches and temporary files lie on a developer's machine."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from orchestrator.system.files import expand_home

_APPS = "~/Library/Application Support"
_PNPM = "~/Library/pnpm" if sys.platform == "darwin" else "~/.local/share/pnpm"
_CREDENTIALS = (
    "~/.ssh", "~/.gnupg", "$GNUPGHOME", "~/.netrc", "$NETRC",
    # Clouds and databases.
    "~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE",
    "~/.azure", "$AZURE_CONFIG_DIR", "~/.config/gcloud", "$CLOUDSDK_CONFIG", "~/.boto", "~/.s3cfg",
    "$GOOGLE_APPLICATION_CREDENTIALS", "~/.kube", "$KUBECONFIG", "~/.docker/config.json", "~/.oci",
    "~/.config/containers/auth.json", "~/.config/doctl", f"{_APPS}/doctl", "~/.config/hcloud",
    "~/.fly/config.yml", "~/.config/netlify", "~/.local/share/com.vercel.cli", "~/.config/stripe",
    f"{_APPS}/com.vercel.cli", "~/.wrangler/config", "~/.config/.wrangler/config",
    "~/.config/configstore/firebase-tools.json", "~/.config/rclone", "~/.supabase/access-token",
    "~/.terraform.d/credentials.tfrc.json", "~/.terraformrc", "~/.pulumi/credentials.json",
    "~/.vault-token", "~/.pgpass", "$PGPASSFILE", "~/.my.cnf", "~/.mylogin.cnf",
    # Forges, and the right to publish packages.
    "~/.git-credentials", "~/.config/git/credentials", "~/.config/gh", "$GH_CONFIG_DIR",
    "~/.config/hub", "~/.config/glab-cli", f"{_APPS}/glab-cli", "~/.config/tea", f"{_APPS}/tea",
    "~/.config/github-copilot", "~/.pypirc", "~/.gem/credentials", "~/.cargo/credentials.toml",
    # Password stores.
    "~/.password-store", "~/.local/share/keyrings", "~/.local/share/kwalletd", "~/.config/op",
    "~/.config/sops", "~/.1password",
    # Browsers.
    "~/.mozilla", "~/.config/mozilla", "~/.librewolf", "~/.config/google-chrome",
    "~/.config/google-chrome-beta", "~/.config/chromium", "~/.config/BraveSoftware",
    "~/.config/microsoft-edge", "~/.config/vivaldi", "~/.config/opera", "~/snap/firefox",
    "~/snap/chromium", "~/.var/app", f"{_APPS}/Google/Chrome", f"{_APPS}/Chromium",
    f"{_APPS}/Firefox", f"{_APPS}/BraveSoftware", f"{_APPS}/Microsoft Edge", f"{_APPS}/Arc",
    f"{_APPS}/Vivaldi", f"{_APPS}/com.operasoftware.Opera", "~/Library/Safari", "~/Library/Cookies",
    "~/Library/Containers/com.apple.Safari",
)  # fmt: skip
# By the program that needs them, where they lie outside the system's cache folder. None holds the
# tool's settings, or the programs on the user's PATH.
_CACHES = {
    "sh": ("~/.cache",),
    "npm": ("~/.npm",),
    "yarn": ("~/.yarn/berry",),
    "pnpm": (f"{_PNPM}/store", f"{_PNPM}/.tools", "~/.local/state/pnpm"),
    "bun": ("~/.bun/install/cache",),
    "uv": ("~/.local/share/uv/python",),
    "virtualenv": ("~/.local/share/virtualenv",),
    "cargo": ("~/.cargo/registry", "~/.cargo/git"),
    "go": ("~/go/pkg", "~/.config/go/telemetry"),
    "mvn": ("~/.m2/repository", "~/.m2/wrapper"),
    "gradle": tuple(
        f"~/.gradle/{name}"
        for name in ("caches", "wrapper", "daemon", "native", "workers", "jdks", ".tmp")
    ),
    "dotnet": ("~/.nuget/packages", "~/.local/share/NuGet"),
    "bundle": ("~/.bundle/cache",),
    "composer": ("~/.composer/cache",),
    "dart": ("~/.pub-cache",),
    "mix": ("~/.hex/packages",),
    "sbt": ("~/.ivy2", "~/.sbt/boot"),
    "agent-browser": ("~/.agent-browser",),
}
_MORE_CACHES = (
    "$XDG_CACHE_HOME", "$PIP_CACHE_DIR", "$UV_CACHE_DIR", "$POETRY_CACHE_DIR", "$npm_config_cache",
    "$NPM_CONFIG_CACHE", "$npm_config_store_dir", "$YARN_CACHE_FOLDER", "$COREPACK_HOME",
    "$GOCACHE", "$GOMODCACHE", "$CCACHE_DIR", "$PLAYWRIGHT_BROWSERS_PATH", "$PRE_COMMIT_HOME",
    "$AGENT_BROWSER_SOCKET_DIR", "$HF_HOME", "~/.cargo/.package-cache", "~/.cargo/.global-cache",
    "~/.cargo/.package-cache-mutate", "~/.pnpm-store", "~/.node-gyp", "~/.ccache",
    "~/Library/Caches", "~/Library/Developer/Xcode/DerivedData",
    f"{_APPS}/virtualenv",
)  # fmt: skip
# A variable that moves one of the folders above.
_MOVED_BY = {
    "~/.config": "XDG_CONFIG_HOME", "~/.local/share": "XDG_DATA_HOME", "~/.cargo": "CARGO_HOME",
    "~/.local/state": "XDG_STATE_HOME", "~/go": "GOPATH", "~/.gradle": "GRADLE_USER_HOME",
    "~/.bun": "BUN_INSTALL", _PNPM: "PNPM_HOME",
}  # fmt: skip
# Tools write to /tmp whatever TMPDIR says. Browsers set up their own sandbox through /proc.
_SCRATCH = ("/tmp", "/var/tmp", "/dev", "/proc", "/var/folders")
_NOT_THE_PROJECTS = {".git", "node_modules", "site-packages"}


def credentials() -> list[Path]:
    return with_links(path for name in _CREDENTIALS for path in spelled_out(name) if path.exists())


def with_links(places: Iterable[Path]) -> list[Path]:
    """A manager of dotfiles leaves only a link in the folder, and keeps the file elsewhere."""
    found = list(places)
    return found + [p for place in found for p in place.glob("*") if p.is_symlink() and p.is_file()]


def ssh_settings() -> list[Path]:
    """What ssh needs to use a key that `ssh-agent` holds."""
    folder = expand_home("~/.ssh")
    return [path for name in ("config*", "known_hosts*", "*.pub") for path in folder.glob(name)]


def caches() -> list[Path]:
    """Those of installed tools are made, since a confined tool could not make its own."""
    for program, names in _CACHES.items():
        for name in names if shutil.which(program) else ():
            with suppress(OSError):
                spelled_out(name)[-1].mkdir(parents=True, exist_ok=True)
    names = (*(name for names in _CACHES.values() for name in names), *_MORE_CACHES)
    return [path for name in names for path in spelled_out(name)]


def redirections(own: Path) -> dict[str, str]:
    """Gives `own` to tools that would write among the user's programs."""
    folders = {"GOBIN": "bin", "UV_TOOL_BIN_DIR": "bin", "UV_TOOL_DIR": "uv"}
    return {name: str(own / folder) for name, folder in folders.items()}


def pnpm_store() -> dict[str, str]:
    """Untold, pnpm finds its home closed, and starts an empty store beside the project."""
    store = str(spelled_out(f"{_PNPM}/store")[-1])
    return {f"{prefix}_config_store_dir": store for prefix in ("npm", "pnpm")}


def scratch() -> list[Path]:
    return [*map(Path, _SCRATCH), Path(tempfile.gettempdir())]


def keychains() -> list[Path]:
    """The programs that keep their login there write its file themselves."""
    return [expand_home("~/Library/Keychains")] if sys.platform == "darwin" else []


def spelled_out(name: str) -> list[Path]:
    """The usual place, and then those to which a variable moves it."""
    if name.startswith("$"):
        places = os.environ.get(name[1:], "").split(os.pathsep)
    else:
        moved = (
            os.environ[variable].split(os.pathsep)[0] + name.removeprefix(usual)
            for usual, variable in _MOVED_BY.items()
            if os.environ.get(variable) and name.startswith(f"{usual}/")
        )
        places = [name, *moved]
    return [path for path in map(expand_home, places) if path.is_absolute()]


def env_files(checkout: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(checkout):
        inner[:] = [] if "pyvenv.cfg" in files else set(inner) - _NOT_THE_PROJECTS
        for name in (*inner, *files):
            is_named_so = name.lower().startswith(".env") or name.lower().endswith(".env")
            if is_named_so and not Path(folder, name, "pyvenv.cfg").exists():
                yield Path(folder, name)
