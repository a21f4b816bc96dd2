"""Each tree gets a database server of its own, from the lines that `init` writes."""

import json
import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from orchestrator.adapters import service_command
from orchestrator.adapters.services import service_recipe
from orchestrator.adapters.stacks.addresses import USUAL_PORTS
from orchestrator.gate.trees.closed_ports import closed_ports
from orchestrator.system.ports import FreePorts, is_listened_on
from orchestrator.system.project import open_project
from support.repo import CHECK, once_started, task
from support.tools import needs_sandbox, postgres_programs, system_program


@needs_sandbox
def test_two_confined_jobs_and_the_gate_each_have_their_own_postgresql_and_redis(repo):
    postgres = service_recipe("postgres", "shop", "unused", "shop test")
    redis = service_recipe("redis", password="it's open")
    psql = f'{postgres_programs()}/psql -qAt -v ON_ERROR_STOP=1 "$DATABASE_URL" -c'
    redis_cli = f'{system_program("redis-cli")} -p "$REDIS_PORT"'
    addresses = {
        "DATABASE_URL": f"postgresql://shop:any@{postgres.host}:{postgres.port}/shop%20test",
        "REDIS_PORT": redis.port,
        "REDISCLI_AUTH": "it's open",
    }
    repo.configure(
        jobs=2,
        env=repo.config["env"] | addresses,
        setupCommands=[*postgres.setup, *redis.setup, f"{psql} 'create table jobs (n int)'"],
        teardownCommands=redis.teardown,
        qualityChecks=[f"test $({psql} 'select count(*) from jobs') = 0"],
    )
    repo.plan(task("T-1", dependsOn=[]), task("T-2", dependsOn=[]))
    for name in ("T-1", "T-2"):
        script = f"""{psql} "insert into jobs values ($COMPOUND_JOB)"
            {once_started("T-1", "T-2")}
            echo $({psql} 'select n from jobs') $({redis_cli} incr visits) > {name}.txt
            echo $COMPOUND_PORT $COMPOUND_POSTGRES_PORT $REDIS_PORT >> "$OUT/ports"
        """
        repo.script(name, script)
    result = repo.compound("loop")
    assert "teardown" not in result.text
    assert {repo.show("T-1.txt"), repo.show("T-2.txt")} == {"1 1", "2 1"}
    ports = set(map(int, (repo.base / "ports").read_text().split()))
    assert len(ports) == 6
    assert not any(map(is_listened_on, ports))


@needs_sandbox
def test_a_test_that_fixes_the_usual_port_does_not_reach_the_users_server(repo):
    """A listener of this test's stands for that server, and its port for the usual one."""
    with (
        socket.create_server(("127.0.0.1", 0)) as users,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        usual, free = users.getsockname()[1], other.getsockname()[1]
        connect = "python3 -c \"import socket; socket.create_connection(('127.0.0.1', {}))\""
        fixed = f"echo Connecting to {usual}; {connect.format(usual)}"
        link = (
            'mkdir -p "$TMPDIR/a" "$TMPDIR/b"; : > "$TMPDIR/a/f"; ln -f "$TMPDIR/a/f" "$TMPDIR/b"'
        )
        env = repo.config["env"] | {"PGPORT": "$COMPOUND_POSTGRES_PORT"}
        repo.configure(env=env, qualityChecks=[connect.format(free), link, fixed, CHECK])
        repo.commit()

        def checks():
            doctor = repo.compound("doctor", "--json", expect=None, prepare=UsualPort(usual))
            (found,) = (each for each in doctor.json["findings"] if each["name"] == "checks")
            return found["detail"]

        said = checks()
        assert f"these pass: {connect.format(free)}, {link}, {CHECK};" in said
        assert f"sandbox closes port {usual}" in said
        assert not select.select([users], [], [], 0)[0]
        repo.configure(env=env | {"REPORTS_DB": f"localhost:{usual}"})
        assert "Already failing" not in checks()


@pytest.mark.quick
def test_the_port_that_a_database_has_in_ci_is_closed_too(repo):
    services = {"db": {"image": "postgres", "ports": ["5532:5432"]}}
    workflow = {"on": "pull_request", "jobs": {"test": {"services": services, "steps": []}}}
    repo.write({".github/workflows/ci.yml": json.dumps(workflow)})
    project = open_project(repo.root, print)
    assert closed_ports(project, {}) == {}
    assert set(closed_ports(project, {"PGPORT": "$COMPOUND_POSTGRES_PORT"})) == {5432, 5532}


@dataclass
class UsualPort:
    port: int

    def __call__(self):
        USUAL_PORTS["postgres"] = str(self.port)


@pytest.fixture
def service():
    """Runs the command as a tree's setup does. The folder is one that any user can reach."""
    folder, port = tempfile.mkdtemp(dir="/tmp"), FreePorts().take()
    env = {"PATH": os.defpath, "TMPDIR": folder, "COMPOUND_REDIS_PORT": str(port)}

    def run(*words, **more):
        argv = [sys.executable, "-I", service_command.__file__, *words]
        return subprocess.run(argv, env=env | more, capture_output=True, text=True)

    run.port = port
    yield run
    run("stop", "redis")
    shutil.rmtree(folder)


def test_a_second_start_gives_an_empty_server_and_a_second_stop_does_no_harm(service):
    visit = [system_program("redis-cli"), "-p", str(service.port), "incr", "visits"]
    for _ in range(2):
        assert service("start", "redis").returncode == 0
        assert subprocess.check_output(visit, text=True) == "1\n"
    assert [service("stop", "redis").returncode for _ in range(2)] == [0, 0]
    assert not is_listened_on(service.port)


def test_a_server_that_does_not_start_is_quoted(service):
    system_program("redis-server")
    failed = service("start", "redis", COMPOUND_REDIS_PORT="none")
    assert failed.returncode == 1
    assert "did not start. It said:" in failed.stderr
    assert "port" in failed.stderr


def test_a_missing_server_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(service_command.glob, "glob", lambda pattern: [])
    assert service_recipe("postgres").missing_program == "postgres"


def test_the_newest_server_outside_path_is_found(tmp_path, monkeypatch):
    for version in ("9.6", "16", "12"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "postgres").touch(0o755)
    monkeypatch.setenv("PATH", "")
    server = service_command.Server(("postgres",), (f"{tmp_path}/*",), (), print)
    assert server.find() == Path(tmp_path, "16/postgres")


def test_names_from_ci_stay_text_in_the_line():
    [line] = service_recipe("mysql", "-u", "$(id); x", "a b").setup
    assert shlex.split(line)[3:] == ["--user=-u", "--password=$(id); x", "--database=a b"]
    assert "'--password=$(id); x'" in line
