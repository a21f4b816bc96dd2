"""`compound-service`, with which setup starts an empty database server for its tree.

It runs as a script, confined and in the project's environment, so it imports only the standard
library.
"""

import argparse
import fcntl
import glob
import locale
import os
import pwd
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

COMMAND = "compound-service"
HOST = "127.0.0.1"
PID_FILE = "pid"
_READY = re.compile(r"ready (?:to accept|for) connections", re.IGNORECASE)
_SECONDS_TO_WAIT = 120
_POLL_SECONDS = 0.05


class ServiceError(Exception):
    pass


@dataclass(frozen=True)
class Login:
    user: str
    password: str
    database: str


class Instance:
    """One tree's server. All its files lie in the tree's own temporary folder."""

    def __init__(self, kind: str) -> None:
        self.port = os.environ[port_variable(kind)]
        self.folder = Path(os.environ["TMPDIR"], kind)
        self.data = self.folder / "data"
        # A client's settings, such as PGDATA or MYSQL_HOST, must not steer the server.
        self.env = {n: v for n, v in os.environ.items() if not n.startswith(("PG", "MYSQL"))}
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._log = self.folder / "log"
        self._pid_file = self.folder / PID_FILE

    def make_folder(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700)
        if self._owner:  # PostgreSQL and MySQL refuse to run as root.
            os.chown(self.folder, self._owner.pw_uid, self._owner.pw_gid)
            self.folder.parent.chmod(self.folder.parent.stat().st_mode | stat.S_IXOTH)

    def run(self, *argv: str | Path) -> None:
        if self._spawn(argv).wait():
            raise self._failure(f"{argv[0]} failed")

    def serve(self, *argv: str | Path) -> None:
        self._log.write_text("")
        with self._pid_file.open("w") as pid_file:
            # The server inherits the lock, which so tells whether it still runs.
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            server = self._spawn(argv, pid_file.fileno())
            pid_file.write(str(server.pid))
        is_ready = _wait_for(lambda: server.poll() is not None or bool(_READY.search(self._said())))
        if not is_ready or server.poll() is not None:
            server.kill()
            raise self._failure(f"{argv[0]} did not start")

    def stop(self, how: signal.Signals) -> None:
        if self._is_running():
            with suppress(ProcessLookupError):
                os.kill(int(self._pid_file.read_text()), how)
            if not _wait_for(lambda: not self._is_running()):
                raise self._failure("The server did not stop")
        self._pid_file.unlink(missing_ok=True)

    def _is_running(self) -> bool:
        try:
            with self._pid_file.open() as pid_file:
                fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def _spawn(self, argv: Sequence[str | Path], *kept: int) -> "subprocess.Popen[bytes]":
        owner = self._owner
        with self._log.open("a") as log:
            return subprocess.Popen(
                argv,
                cwd=self.folder,
                env=self.env | {"TMPDIR": str(self.folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=kept,
                user=owner.pw_uid if owner else None,
                group=owner.pw_gid if owner else None,
                extra_groups=[] if owner else None,
            )

    def _said(self) -> str:
        return self._log.read_text(errors="replace")

    def _failure(self, what: str) -> ServiceError:
        return ServiceError(f"{what}. It said:\n{self._said()[-2000:]}")


def _wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return holds


def _start_postgres(instance: Instance, postgres: Path, login: Login) -> None:
    """It takes any password. As in the Docker image, the user is the superuser."""
    programs, user = postgres.resolve().parent, login.user or "postgres"
    instance.env["LC_ALL"] = _english_locale()
    options = (f"--username={user}", "--auth=trust", "--encoding=UTF8", "--no-sync")
    instance.run(programs / "initdb", "-D", instance.data, *options)
    address = ("-h", HOST, "-p", instance.port)
    instance.serve(postgres, "-D", instance.data, *address, "-k", "", "-F")
    if (database := login.database or user) != "postgres":
        instance.run(programs / "createdb", *address, f"--username={user}", "--", database)


def _english_locale() -> str:
    """The Docker image's if the machine has it, since it decides how text is sorted."""
    for name in ("en_US.UTF-8", "C.UTF-8"):
        with suppress(locale.Error):
            return locale.setlocale(locale.LC_COLLATE, name)
    return "C"


def _start_mysql(instance: Instance, mysqld: Path, login: Login) -> None:
    """The user may do everything, and root has the same password."""
    own = ("--no-defaults", f"--datadir={instance.data}")
    if mysqld.resolve().name == "mariadbd":
        base = mysqld.resolve().parents[1]
        options = (f"--basedir={base}", "--auth-root-authentication-method=normal")
        instance.run(base / "bin/mariadb-install-db", *own, *options, "--skip-test-db")
    else:
        instance.run(mysqld, *own, "--initialize-insecure")
    statements = []
    for user in sorted({"root", login.user or "root"}):
        account = f"{_sql_text(user)}@'{HOST}'"
        statements += [
            f"CREATE USER IF NOT EXISTS {account}",
            f"ALTER USER {account} IDENTIFIED BY {_sql_text(login.password)}",
            f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION",
        ]
    if login.database:
        statements.append(f"CREATE DATABASE IF NOT EXISTS `{login.database.replace('`', '``')}`")
    script = instance.folder / "init.sql"
    script.write_text("".join(f"{statement};\n" for statement in statements))
    script.chmod(0o644)
    instance.serve(
        mysqld, *own, f"--bind-address={HOST}", f"--port={instance.port}", "--skip-name-resolve",
        f"--socket={instance.folder}/socket", f"--init-file={script}", "--loose-mysqlx=OFF",
    )  # fmt: skip


def _sql_text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _start_redis(instance: Instance, program: Path, login: Login) -> None:
    password = ["--requirepass", login.password] if login.password else []
    instance.serve(program, "--bind", HOST, "--port", instance.port, "--save", "", *password)


@dataclass(frozen=True)
class Server:
    programs: tuple[str, ...]
    folders: tuple[str, ...]
    """Where packages put the program without adding it to PATH."""
    options: tuple[str, ...]
    start: Callable[[Instance, Path, Login], None]
    stop_signal: signal.Signals = signal.SIGTERM

    def find(self) -> Path | None:
        """The one on PATH, or else the newest."""
        known = [path for pattern in self.folders for path in glob.glob(pattern)]  # noqa: PTH207
        known.sort(key=lambda path: [int(n) for n in re.findall(r"\d+", path)], reverse=True)
        search_path = os.pathsep.join([*os.get_exec_path(), *known])
        found = (shutil.which(program, path=search_path) for program in self.programs)
        return next((Path(path) for path in found if path), None)


def _homebrew(formula: str) -> tuple[str, ...]:
    return (f"/opt/homebrew/opt/{formula}*/bin", f"/usr/local/opt/{formula}*/bin")


SERVERS = {
    "postgres": Server(
        ("postgres",),
        (
            "/usr/lib/postgresql/*/bin",
            "/usr/pgsql-*/bin",
            "/Applications/Postgres.app/Contents/Versions/*/bin",
            *_homebrew("postgresql"),
        ),
        ("user", "database"),
        _start_postgres,
        signal.SIGINT,  # On SIGTERM it would wait for its clients.
    ),
    "mysql": Server(
        ("mysqld", "mariadbd"),
        ("/usr/sbin", "/usr/local/mysql/bin", *_homebrew("mysql"), *_homebrew("mariadb")),
        ("user", "password", "database"),
        _start_mysql,
    ),
    "redis": Server(
        ("redis-server", "valkey-server"), _homebrew("redis"), ("password",), _start_redis
    ),
}


def port_variable(kind: str) -> str:
    return f"COMPOUND_{kind.upper()}_PORT"


def main() -> None:
    parser = argparse.ArgumentParser(prog=COMMAND)
    parser.add_argument("action", choices=("start", "stop"))
    parser.add_argument("kind", choices=SERVERS)
    for name in ("--user", "--password", "--database"):
        parser.add_argument(name, default="")
    given = parser.parse_args()
    server, instance = SERVERS[given.kind], Instance(given.kind)
    instance.stop(server.stop_signal)
    if given.action == "start":
        if (program := server.find()) is None:
            raise ServiceError(
                f"`{server.programs[0]}` is not on this machine. Install the server with Homebrew "
                "or your system's package manager. It need not be running."
            )
        instance.make_folder()
        server.start(instance, program, Login(given.user, given.password, given.database))


if __name__ == "__main__":
    try:
        main()
    except (ServiceError, OSError) as error:
        sys.exit(f"{COMMAND}: {error}")
