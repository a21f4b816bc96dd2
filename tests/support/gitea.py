"""A real Gitea on a loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from support.repo import wait_until
from support.tools import gitea_program

_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


@dataclass
class Gitea:
    url: str
    token: str
    outsider: object = None
    """Makes another account, and returns the server as that one sees it."""

    def api(self, method, path, **body):
        headers = {"Authorization": f"token {self.token}"}
        response = requests.request(
            method, f"{self.url}/api/v1{path}", json=body or None, headers=headers, timeout=60
        )
        response.raise_for_status()
        return response.json()

    def host(self, repo, default):
        """Makes acme/shop the repository's remote and its forge."""
        self.api("POST", "/user/repos", name="shop", default_branch=default)
        url = self.url.replace("://", f"://acme:{self.token}@")
        repo.git("remote", "add", "origin", f"{url}/acme/shop.git")
        repo.git("push", "-q", "origin", f"main:{default}")
        # Gitea takes in a push in the background, and an empty repository has no pull requests.
        wait_until(lambda: not self.api("GET", "/repos/acme/shop")["empty"])
        repo.env |= {"GITHUB_API_URL": f"{self.url}/api/v1", "GITHUB_TOKEN": self.token}

    def is_up(self):
        try:
            return self.api("GET", "/version")
        except requests.ConnectionError:
            return False


@contextmanager
def running_gitea():
    # Gitea refuses to run as root, and `nobody` may not be able to read this checkout.
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        program = shutil.copy(gitea_program(), home / "gitea")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (home / "app.ini").write_text(_SETTINGS.format(port=port))
        options = {"cwd": home, "env": {"HOME": name, "PATH": os.defpath, "USER": "nobody"}}
        if os.geteuid() == 0:
            options["user"] = "nobody"
            for path in (home, home / "app.ini"):
                shutil.chown(path, "nobody")
        command = [program, "--config", home / "app.ini", "--work-path", home]

        def run(line):
            return subprocess.check_output([*command, *line.split()], text=True, **options)

        run("migrate")

        def account(user):
            run(
                f"admin user create --username {user} --email {user}@example.com "
                "--random-password --must-change-password=false"
            )
            token = run(f"admin user generate-access-token -u {user} --scopes all --raw")
            return Gitea(f"http://127.0.0.1:{port}", token.split()[-1], account)

        gitea = account("acme")
        server = subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options)
        try:
            wait_until(gitea.is_up)
            yield gitea
        finally:
            server.kill()
            server.wait()
