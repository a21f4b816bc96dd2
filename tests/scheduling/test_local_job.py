"""A job on this machine. systemctl, launchctl, loginctl and the agent are scripted."""

import os
import plistlib
import subprocess
import sys
import time
from pathlib import Path

import pytest

from orchestrator.night.scheduling import local
from orchestrator.night.scheduling.job import load_job
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import open_project
from support.forge import Forge
from support.repo import REPORT, wait_until
from support.schedulers import read_by_systemd, script_schedulers

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the command picks systemd on Linux"
)


@pytest.fixture(autouse=True)
def scheduler(repo):
    return script_schedulers(repo)


def install(repo, *flags, **env):
    return repo.compound("schedule", "install", "--json", *flags, **env).json


def shown(repo):
    return repo.compound("schedule", "show", "--json").json


def units(repo):
    return sorted(repo.home.glob(".config/systemd/user/*"))


def start_job(repo):
    """With the unit's command line, folder and variables, and nothing else."""
    folder, command, variables = read_by_systemd(*units(repo))
    return subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL)


def doctor_on_schedule(repo, *flags, expect, **env):
    return repo.compound("doctor", "--json", *flags, expect=expect, **env).json["findings"][-1]


def test_the_jobs_exact_command_opens_a_pull_request_from_an_empty_environment(repo, serve):
    repo.root = repo.root.rename(repo.base / 'it\'s "100%h" of $HOME, größer')
    forge = Forge(repo, serve)
    repo.script_a_night()
    assert "will lack: GITHUB_TOKEN" in install(repo)["warnings"][0]
    assert not any("loopback-forge-token" in unit.read_text() for unit in units(repo))

    assert start_job(repo).wait() == 3
    last = shown(repo)["last_run"]
    assert last["outcome"] == "failed on its environment"
    assert "There is no token" in Path(last["log"]).read_text()

    repo.write({".env.local": "GITHUB_TOKEN=loopback-forge-token\n"})
    assert start_job(repo).wait() == 0
    assert [pull["head"]["ref"] for pull in forge.pulls] == [repo.branch]
    after = shown(repo)
    assert (after["last_run"]["outcome"], after["warnings"]) == ("done", [])
    assert "T-1 done, proven" in Path(after["last_run"]["log"]).read_text()


def test_a_stop_reaches_the_run_and_is_recorded(repo):
    repo.script_a_night()
    repo.script("analyze", "sleep 600")
    install(repo)
    job = start_job(repo)
    try:
        wait_until(repo.calls)
        assert shown(repo)["last_run"]["outcome"] == "running"
        assert "running now" in repo.compound("schedule", "install", expect=3).stderr
    finally:
        job.terminate()
    assert job.wait() == 130
    assert shown(repo)["last_run"]["outcome"] == "stopped"


def test_projects_live_side_by_side_and_installing_again_replaces(repo, scheduler):
    other = repo.base / "elsewhere" / repo.root.name
    repo.git("clone", "-q", str(repo.root), str(other))
    gone = repo.compound("schedule", "install", "--json", cwd=other).json["job"]["name"]
    install(repo)
    now = install(repo, "--at", "2:15am", "--top", "3")
    assert time.localtime(now["next_run"]["starts_at"])[3:5] == (2, 15)
    assert now["job"]["command"][-2:] == ["--top", "3"]
    assert now["job"]["tools"]["python3"] == str(repo.base / "python/bin/python3")
    assert (len(units(repo)), len(list(scheduler.glob("*.timer")))) == (4, 2)

    other.rename(other.with_name("moved"))
    assert f"{other} is gone" in repo.compound("schedule", "show", "--all").stdout
    repo.compound("schedule", "remove", gone)
    repo.write({"compound.config.json": "{broken"})
    assert repo.compound("schedule", "remove", "--json").json == {"removed": now["job"]["name"]}
    assert (units(repo), list(scheduler.glob("*.timer"))) == ([], [])
    assert shown(repo)["next_run"] is None


def test_printing_installs_nothing(repo, scheduler):
    plist = repo.compound("schedule", "install", "--print", "launchd", "--at", "23:05").stdout
    assert plistlib.loads(plist.encode())["StartCalendarInterval"] == {"Hour": 23, "Minute": 5}
    assert "[Timer]" in repo.compound("schedule", "install", "--print", "systemd").stdout
    assert (list(repo.home.iterdir()), list(scheduler.iterdir())) == ([], [])


def test_a_job_that_could_not_work_is_not_installed(repo, scheduler):
    (scheduler / "refuse").touch()
    assert "--github" in repo.compound("schedule", "install", expect=3).stderr
    (scheduler / "refuse").unlink()
    repo.configure(tool="codex", agentCommand=None)
    assert "`codex` is not on PATH" in repo.compound("schedule", "install", expect=3).stderr
    assert (units(repo), shown(repo)["job"]) == ([], None)


def test_a_job_that_systemd_was_not_told_to_drop_is_not_called_removed(repo, scheduler):
    install(repo)
    (scheduler / "refuse").touch()
    assert "without su" in repo.compound("schedule", "remove", expect=3).stderr
    assert len(units(repo)) == 2


def test_launchd_gets_the_job_and_keeps_the_old_one_if_it_refuses(repo, scheduler, monkeypatch):
    for name in set(os.environ) - set(repo.env):
        monkeypatch.delenv(name)
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)
    project = open_project(repo.root, print)
    for at in ("01:00", "02:00"):
        local.install_job(project, job := local.plan_job(project, "launchd", at, 1))
    (scheduler / "refuse").write_text("<integer>17<\n")
    with pytest.raises(BadEnvironment, match="launchctl bootstrap gui/"):
        local.install_job(project, local.plan_job(project, "launchd", "17:00", 1))
    assert (load_job(project.state_dir), local.fault_of(job)) == (job, None)
    assert local.caveats_of(project, job) == []

    [plist] = repo.home.glob("Library/LaunchAgents/*")
    agent = plistlib.loads(plist.read_bytes())
    ran = subprocess.run(
        agent["ProgramArguments"][3:],  # Less caffeinate, which only macOS has.
        cwd=agent["WorkingDirectory"],
        env=agent["EnvironmentVariables"],
    )
    last = shown(repo)["last_run"]
    assert ran.returncode == last["exit_status"]
    assert "report" in Path(last["log"]).read_text()
    local.remove_job(project.state_dir, job)
    assert (plist.exists(), list(scheduler.glob("com.*"))) == (False, [])


def test_install_warns_of_what_would_spoil_a_night(repo):
    agents = repo.home / "Library/LaunchAgents"
    agents.mkdir(parents=True)
    (agents / "broken.plist").write_text("<?xml version='1.0'?><plist")
    for name, root in (("shop", repo.root), ("other", f"{repo.root}-2")):
        theirs = {"Label": f"com.compound.{name}", "WorkingDirectory": str(root)}
        theirs["ProgramArguments"] = [f"{root}/scripts/compound/auto-compound.sh"]
        (agents / f"{name}.plist").write_bytes(plistlib.dumps(theirs))
    repo.program("loginctl", "echo Linger=no")
    repo.configure(qualityChecks=["cd web && no-such-linter"])
    linger, rival, tool = install(repo)["warnings"]
    assert "enable-linger" in linger
    assert "/com.compound.shop`" in rival
    assert "PATH: no-such-linter." in tool


def test_doctor_finds_what_only_the_job_lacks(repo, serve, scheduler):
    Forge(repo, serve)
    repo.write({"reports/daily.md": REPORT})
    install(repo)
    found = doctor_on_schedule(repo, "--quick", expect=3)
    assert "forge: There is no token" in found["detail"]
    assert "will lack: GITHUB_TOKEN" in found["detail"]
    assert ".env.local" in found["fix"]

    repo.write({".env.local": "GITHUB_TOKEN=loopback-forge-token\n"})
    assert doctor_on_schedule(repo, "--quick", expect=0)["status"] == "ok"
    next(scheduler.glob("*.timer")).unlink()
    assert "switched off" in doctor_on_schedule(repo, "--quick", expect=3)["detail"]
    assert shown(repo)["next_run"] is None


def test_doctor_runs_the_checks_in_the_jobs_environment(repo):
    repo.write({"reports/daily.md": REPORT})
    repo.configure(passEnv=["SHOP_MODE"])
    repo.configure(qualityChecks=['test -n "$SHOP_MODE" && python3 -m unittest -q'])
    install(repo, SHOP_MODE="test")
    found = doctor_on_schedule(repo, expect=3, SHOP_MODE="test")
    assert "In the job's environment, checks:" in found["detail"]
