"""Finds the forge behind a remote, and the token for it."""

import re
import shutil
from contextlib import suppress
from urllib.parse import urlsplit

from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import (
    Remote,
    find_remote,
    is_known_fork,
    possible_fork,
    remember_fork,
)
from orchestrator.system import process
from orchestrator.system.authorization import fits_in_a_header
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project
from orchestrator.system.redaction import remember_secrets
from orchestrator.system.remotes import parse_address, real_host


def confirmed_remote(project: Project) -> Remote | None:
    """Where the remotes look like a fork's, it first asks the forge whether they are."""
    if (fork := possible_fork(project)) and not is_known_fork(fork):
        with suppress(BadEnvironment, BadInput):  # Whoever needs the forge next says what is wrong.
            if (forge := find_forge(fork)) and forge.is_upstream_of_ours():
                remember_fork(fork)
                project.notify(
                    f"{fork.name} is a fork of {forge.name}, so runs start from there and pull "
                    f'requests go there. "baseBranch": "{fork.name}/BRANCH" keeps them in the fork.'
                )
    return find_remote(project)


def find_forge(remote: Remote | None) -> Forge | None:
    """None where the remote is not known to be GitHub: a token is never sent on a guess."""
    if remote is None:
        return None
    project = remote.project
    host, repository = _host_and_repository(remote)
    repository = project.variables.get("GITHUB_REPOSITORY") or repository
    api_url = project.variables.get("GITHUB_API_URL") or (host and _api_url(project, host))
    if not api_url or not repository:
        return None
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository) or not re.match("https?://", api_url):
        raise BadInput(
            f'"{repository}" at "{api_url}" is no repository on a forge.',
            "Set GITHUB_REPOSITORY to owner/name, and GITHUB_API_URL to an https address.",
        )
    fork = None
    if remote.upstream_name:
        fork, (upstream_host, repository) = repository, _host_and_repository(remote.upstream)
        if upstream_host != host or not repository:
            raise BadInput(
                f"The remotes {remote.name} and {remote.upstream_name} are not on one forge, so no "
                "pull request can go from one to the other.",
                'Mend their addresses, or take the remote\'s name out of "baseBranch".',
            )
    from orchestrator.adapters.forge.github import GitHub

    token_host = (urlsplit(api_url).hostname or "").removeprefix("api.")
    return GitHub(api_url.rstrip("/"), repository, _token(project, token_host), fork)


def _host_and_repository(remote: Remote) -> tuple[str, str]:
    # As written first, since `insteadOf` may send github.com to a mirror.
    written = remote.project.git.ask("config", f"remote.{remote.name}.url") or ""
    url = written if "github" in written and "/" in written else remote.url
    if (address := parse_address(url)) is None:
        return "", ""
    repository = "/".join(address.path.rstrip("/").removesuffix(".git").split("/")[-2:])
    port = address.port if url.startswith("http") else ""
    return real_host(address) + port, repository


def _api_url(project: Project, host: str) -> str | None:
    if host in ("github.com", "www.github.com", "ssh.github.com"):
        return "https://api.github.com"
    if host.endswith(".ghe.com"):
        return f"https://api.{host}"
    enterprise = (
        host.startswith("github.")
        or host == project.variables.get("GH_HOST")
        or _gh_token(project, host)
    )
    return f"https://{host}/api/v3" if enterprise else None


def _token(project: Project, host: str) -> str:
    names = ["GITHUB_TOKEN", "GH_TOKEN"]
    if host != "github.com" and not host.endswith(".ghe.com"):
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *names]
    token = next(filter(None, map(project.variables.get, names)), "") or _gh_token(project, host)
    if not token:
        raise BadEnvironment(
            f"There is no token for {host}, so no pull request could be opened.",
            "Set GITHUB_TOKEN or run `gh auth login`. `--no-pr` keeps the work local.",
        )
    remember_secrets({"GITHUB_TOKEN": token})
    if not fits_in_a_header(token := token.strip()):
        raise BadEnvironment(
            f"The token for {host} holds a character that no token has.",
            f"Set it again. It is the first of {', '.join(names)} that has a value.",
        )
    return token


def _gh_token(project: Project, host: str) -> str:
    if not shutil.which("gh"):
        return ""
    # With an Enterprise token in its environment, gh offers it for any host at all.
    env = {name: value for name, value in project.variables.items() if "ENTERPRISE" not in name}
    argv = ["gh", "auth", "token", "--hostname", host]
    finished = process.run(argv, cwd=project.root, env=env, timeout=20)
    return finished.stdout.strip() if finished.ok else ""
