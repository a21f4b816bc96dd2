"""The sandbox's rules, as Landlock holds them and as Seatbelt is told them."""

import itertools
import json
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.adapters.sandbox import seatbelt
from orchestrator.adapters.sandbox.agent_home import AgentHome, OwnHome, PrivateHome
from orchestrator.adapters.sandbox.confining import confined
from orchestrator.adapters.sandbox.rules import Access, access_at, refused_paths
from support.repo import wait_until
from support.tools import needs_sandbox

FOLDERS = [Path(*parts) for depth in (1, 2, 3) for parts in itertools.product("ab", repeat=depth)]
FILES = [folder / "file" for folder in FOLDERS]
RULES = st.dictionaries(st.sampled_from(FOLDERS + FILES), st.sampled_from(Access), max_size=7)
TRY_EACH = 'for f; do n=0; (: < "$f") && n=1; (: >> "$f") && n=$((n+1)); echo $n; done'


@needs_sandbox
@settings(max_examples=60)
@given(RULES)
def test_the_kernel_allows_what_the_deepest_rule_says(relative):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        files = [top / file for file in FILES]
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.touch()
            (file.parent / "link").symlink_to(top)
        rules = {top / path: access for path, access in relative.items()}
        with confined(["sh", "-c", TRY_EACH, "sh", *map(str, files)], rules) as launch:
            tried = subprocess.run(launch.argv, preexec_fn=launch.before_exec, capture_output=True)
    assert list(map(int, tried.stdout.split())) == [access_at(rules, file) for file in files]


@given(RULES)
def test_seatbelts_last_matching_line_says_the_same(relative):
    rules = {Path('/a "b)') / path: access for path, access in relative.items()}
    _, _, profile, *rest = seatbelt.wrapped(["true"], rules)
    paths = dict(word.removeprefix("-D").split("=") for word in rest[:-2])
    lines = re.findall(r'\((allow|deny) file-(read|write).*"(P\d+)"', profile)
    assert 'a "b' not in profile
    for file in (Path('/a "b)') / file for file in FILES):
        may = {"read": True, "write": False}
        may |= {what: verb == "allow" for verb, what, p in lines if file.is_relative_to(paths[p])}
        assert sum(may.values()) == access_at(rules, file)


def test_seatbelt_lets_no_folder_above_a_protected_place_be_moved():
    argv = seatbelt.wrapped(["true"], {Path("/t"): Access.WRITE, Path("/t/a/b"): Access.READ})
    pinned = re.findall(r'deny file-write-unlink \(literal \(param "(\w+)', argv[2])
    values = dict(word.removeprefix("-D").split("=") for word in argv[3:-2])
    assert [values[name] for name in pinned] == ["/t", "/t/a"]


@pytest.mark.parametrize(
    "line",
    [
        "/bin/bash: line 1: {}: Permission denied",
        "touch: cannot touch '{}': Permission denied",
        "mkdir: cannot create directory \u2018{}\u2019: Permission denied",
        "PermissionError: [Errno 1] Operation not permitted: '{}'",
        "Error: EACCES: permission denied, open '{}'",
        "open {}: permission denied",
        "error: failed to create directory `{}`\n\nCaused by:\n  Permission denied (os error 13)",
        "java.nio.file.AccessDeniedException: {}",
        json.dumps({"content": "ok\ncat: {}: Permission denied\nok"}),
    ],
)
def test_the_refused_path_is_found_in_a_tools_words(tmp_path, line):
    path = tmp_path / "my tool/state"
    assert list(refused_paths(line.replace("{}", str(path)), {})) == [path]
    assert list(refused_paths(line.replace("{}", str(path)), {tmp_path: Access.WRITE})) == []


def test_a_tracebacks_own_files_are_not_blamed(tmp_path):
    lines = f'File "{tmp_path}/a.py", line 1\n  open(x)\nPermissionError: Permission denied: "x"'
    assert list(refused_paths(lines, {})) == []


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / ".cli").mkdir()
    (folder / "login.json").write_text('{"token": "first"}')
    (folder / "hooks").mkdir()
    return AgentHome(folder, "CLI_HOME", "login.json", ("settings.json", "hooks"))


def test_a_login_is_shared_both_ways_while_the_agent_works(home, tmp_path):
    private, theirs = PrivateHome(home, tmp_path / "private"), home.folder / "login.json"
    ours = Path(private.variables["CLI_HOME"], "login.json")
    with private.opened():
        with private.opened():
            ours.write_text('{"token": "renewed"}')
            wait_until(lambda: "renewed" in theirs.read_text())
        theirs.write_text('{"token": "by the user"}')
        wait_until(lambda: "by the user" in ours.read_text())
        assert ours.stat().st_mode & 0o077 == 0
    assert theirs.stat().st_mode & 0o077 == 0
    assert not ours.parent.exists()


@pytest.mark.parametrize("spoil", ["rm $1", "echo {} > $1", "echo '{\"to' > $1", "ln -sf $2 $1"])
def test_a_spoiled_login_is_not_copied_back(home, tmp_path, spoil):
    (other := tmp_path / "other.json").write_text('{"token": "of another program"}')
    private = PrivateHome(home, tmp_path / "private")
    with private.opened():
        ours = Path(private.variables["CLI_HOME"], "login.json")
        subprocess.run(["sh", "-c", spoil, "sh", ours, other], check=True)
    assert (home.folder / "login.json").read_text() == '{"token": "first"}'


def test_on_a_mac_the_cli_keeps_its_own_folder_and_cannot_write_its_settings(home):
    own = OwnHome(home)
    with own.opened() as rules:
        names = ("login.json", "new.lock", "settings.json", "hooks/stop.sh")
        found = [access_at(rules, home.folder / name) for name in names]
    assert found == [Access.WRITE, Access.WRITE, Access.READ, Access.READ]
    assert own.variables == {}, "the keychain's entry is named after the folder"
