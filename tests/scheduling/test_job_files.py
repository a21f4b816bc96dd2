"""The files of a job, as their real readers understand them."""

import plistlib
import runpy
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.night.scheduling.environment import job_environment
from orchestrator.night.scheduling.job import ScheduledJob, next_time, parse_time
from orchestrator.night.scheduling.local import files_of
from orchestrator.night.scheduling.scheduled_night import KEPT_LOGS, MOST_LOG_BYTES, bound_logs
from orchestrator.system.errors import BadInput
from support.schedulers import actionlint_program, read_by_systemd
from support.tools import ROOT

EXAMPLES = ROOT / "examples"
AWKWARD = [
    "my shop", "100%h %% %", "$HOME ${X} $$", "it's \"so\"", "магазин 店 🛒", "a\\nb\\",
    "<&>; #{x}", "a=b ",
]  # fmt: skip


def job_in(scheduler, name):
    environment = {"HOME": "/home/you", "PATH": f"/opt/{name}:/bin"}
    return ScheduledJob(
        scheduler, "shop", "23:05", f"/srv/{name}", f"/{name}/python", 2, environment, "/l"
    )


def test_the_examples_are_what_the_code_writes():
    examples = runpy.run_path(str(ROOT / "docs/generate.py"))["schedule_examples"]()
    assert {path: path.read_text() for path in EXAMPLES.iterdir() if path.is_file()} == examples


def test_the_example_plist_keeps_the_mac_awake():
    agent = plistlib.loads(next(EXAMPLES.glob("*.plist")).read_bytes())
    assert agent["StartCalendarInterval"] == {"Hour": 0, "Minute": 30}
    assert agent["ProgramArguments"][:2] == ["/usr/bin/caffeinate", "-i"]


def test_systemd_accepts_the_example_units():
    folder, command, _ = read_by_systemd(*EXAMPLES.glob("*.service"), *EXAMPLES.glob("*.timer"))
    assert (folder, command[-2:]) == ("/home/you/code/shop", ["schedule", "run"])


def test_actionlint_accepts_the_example_workflow():
    subprocess.run([actionlint_program(), EXAMPLES / "github-workflow.yml"], check=True)


@pytest.mark.parametrize("name", AWKWARD)
def test_a_path_survives_a_unit(name, tmp_path):
    job = job_in("systemd", name)
    for path, text in files_of(job).items():
        (tmp_path / path.name).write_text(text)
    folder, command, variables = read_by_systemd(*tmp_path.iterdir())
    assert (Path(folder), command[2:], variables) == (Path(job.root), job.command, job.environment)


@pytest.mark.parametrize("name", AWKWARD)
def test_a_path_survives_a_plist(name):
    job = job_in("launchd", name)
    [agent] = (plistlib.loads(text.encode()) for text in files_of(job).values())
    assert agent["WorkingDirectory"] == job.root
    assert agent["ProgramArguments"][3:] == job.command
    assert agent["EnvironmentVariables"] == job.environment


def test_the_environment_keeps_places_and_no_logins(tmp_path):
    (tmp_path / "fnm_multishells").symlink_to("/usr")
    kept = {"HOME": "/home/you", "JAVA_HOME": "/opt/openjdk@21", "https_proxy": "http://proxy:80"}
    shell = kept | {
        "PATH": f".::bin:/no/such/folder:{tmp_path}/fnm_multishells/bin:{tmp_path}:/usr/bin",
        "GITHUB_TOKEN": "a-token",
        "DATABASE": "a-password",
        "HTTP_PROXY": "me:pw@proxy:80",
        "ALL_PROXY": "socks5://token@proxy",
        "OPENAI_BASE_URL": "https://models.example/v1?key=abc",
    }
    carried = job_environment(shell)
    assert carried.pop("PATH").startswith(f"/usr/bin:{tmp_path}:/bin")
    assert carried == kept | {"LANG": "C.UTF-8"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("0:30", "00:30"), (" 0030", "00:30"), ("2", "02:00"), ("23.15", "23:15"), ("12am", "00:00"),
     ("12:05 P.M.", "12:05"), ("11:30pm", "23:30"), ("02:00:00", "02:00")],
)  # fmt: skip
def test_times_as_people_type_them(typed, meant):
    assert parse_time(typed) == meant


@pytest.mark.parametrize("typed", ["", "24:00", "1:60", "13pm", "0am", "1:5", "tonight", "1:00\nX"])
def test_what_is_no_time(typed):
    with pytest.raises(BadInput, match="not a time of day"):
        parse_time(typed)


@given(st.datetimes(datetime(2026, 1, 1), datetime(2027, 1, 1), timezones=st.just(UTC)), st.times())
def test_the_next_run_is_within_a_day_by_the_local_clock(now, clock):
    zone, at = ZoneInfo("Europe/Berlin"), f"{clock:%H:%M}"
    moment = next_time(at, now.timestamp(), zone)
    assert 0 < moment - now.timestamp() <= 25 * 3600
    shown = f"{datetime.fromtimestamp(moment, zone):%H:%M}"
    assert shown == at or (
        clock.hour == 2 and shown == f"03{at[2:]}"
    )  # The hour that spring skips.


def test_logs_are_bounded_in_number_and_size(tmp_path):
    for day in range(KEPT_LOGS + 5):
        (tmp_path / f"2026-{day:03}.log").write_text("short")
    flooded = tmp_path / "launchd.log"
    flooded.write_bytes(b"first" + b"." * 3 * MOST_LOG_BYTES + b"last")
    bound_logs(tmp_path)
    names = sorted(path.name for path in tmp_path.iterdir())
    assert (len(names), names[0]) == (KEPT_LOGS + 1, "2026-005.log")
    kept = flooded.read_bytes()
    assert (kept[:5], kept[-4:]) == (b"first", b"last")
    assert len(kept) <= MOST_LOG_BYTES
