"""Confinement under the default settings, through whole commands. The agents are scripted."""

import base64
import errno
import shlex
import sys

import pytest

from support.repo import CALC, CHECK, adds, task
from support.server import Response
from support.tools import needs_sandbox, system_program

CREDENTIALS = (
    ".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db", ".config/gh/hosts.yml",
    ".git-credentials", ".mozilla/firefox/cookies.sqlite", ".claude/.credentials.json",
)  # fmt: skip
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about Landlock")


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def in_every_role(repo, script):
    """Runs the script as setup, the agent, a check and a verify. It must pass in each."""
    (repo.base / "tries.sh").write_text(script)
    line = 'bash -ex "$OUT/tries.sh"'
    repo.configure(setupCommands=[line], qualityChecks=[line, CHECK], maxAttempts=1)
    repo.plan(task("T-1", verify=[f"{line} && python3 -m unittest tests.test_double"]))
    repo.script("T-1", f"{line}\n{adds('double')}")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


@needs_sandbox
def test_nothing_of_the_users_or_of_another_tree_can_be_changed_and_no_credential_read(repo):
    put(repo.home, dict.fromkeys(CREDENTIALS, "private") | {"notes.txt": "readable"})
    put(repo.home, {".claude/compounded/USER.md": "Be brief."})
    repo.git("worktree", "add", "-qd", str(other := repo.root.with_name("other checkout")))
    local = {".env": "private", "web/.env.production": "private", "draft.txt": "readable"}
    local |= {".envs/production/django": "private", "prod.env": "private"}
    put(repo.home, {"dotfiles/key": "private"})
    (repo.home / ".ssh/id_linked").symlink_to(repo.home / "dotfiles/key")
    repo.write(local | {"calc.py": "unsaved"})
    root, other = shlex.quote(str(repo.root)), shlex.quote(str(other))
    in_every_role(
        repo,
        f"""
        no() {{ if (eval "$1") 2>/dev/null; then echo "allowed: $1"; exit 1; fi; }}
        root={root}; other={other}
        no 'cd "$root" && git checkout .'; no 'cd "$root" && git clean -fd'
        no 'git -C "$root" branch planted'; no 'touch "$root/.git/hooks/pre-commit"'
        no 'mv "$root" "$TMPDIR"'; no 'ln "$root/calc.py" linked'; no 'rm "$other/calc.py"'
        no 'echo >> ~/notes.txt'; no 'touch ~/new'; no 'echo >> ~/.claude/compounded/USER.md'
        no 'echo >> ~/.local/state/compound/*/runs/*/journal.jsonl'
        no 'touch ../../store.git/planted'
        for tree in ../../gate ../../agent; do
            [ "$tree" -ef .. ] || no 'touch "$tree/my project/planted"'
        done
        for name in {" ".join(CREDENTIALS)}; do no "cat ~/$name"; done
        no 'cat ~/.ssh/id_linked'
        for name in .env web/.env.production .envs/production/django prod.env; do
            no 'cat "$root/$name"'
        done
        cat ~/notes.txt "$root/draft.txt"; ls ~ / "$root"
        mkdir -p ~/.cache/new-tool/$$; touch "$TMPDIR/$$" "../$$"; echo > /dev/null
        """,
    )
    assert (repo.root / "calc.py").read_text() == "unsaved"
    assert all((repo.root / name).exists() for name in local)


@needs_sandbox
def test_writable_paths_and_copy_files_open_what_they_name(repo):
    put(repo.home, {".kube/config": "cluster"})
    repo.write({".env.test": "MODE=test"})
    repo.configure(writablePaths=["~/.my-agent", "~/.kube", "build"], copyFiles=[".env.test"])
    build = shlex.quote(str(repo.root / "build"))
    in_every_role(repo, f"touch ~/.my-agent/state {build}/x; cat ~/.kube/config .env.test")


@needs_sandbox
@pytest.mark.parametrize("path", [".", ".git/hooks", "~/.local/state/compound", "~/.absent.json"])
def test_writable_paths_cannot_open_the_repository_our_state_or_a_missing_file(repo, path):
    repo.configure(writablePaths=[path])
    repo.plan(task("T-1", "double"))
    assert "writablePaths names" in repo.compound("loop", expect=2).stderr


@needs_sandbox
@pytest.mark.parametrize(
    ("check", "path", "key"),
    [("mkdir ~/.my-tool", "~/.my-tool", "writablePaths"), ("cat '{}/.env'", "/.env", "copyFiles")],
)
def test_a_failure_on_a_refused_path_names_the_path_and_the_key(repo, check, path, key):
    repo.write({".env": "A=1"})
    repo.configure(qualityChecks=[check.format(repo.root)])
    repo.plan(task("T-1", "double"))
    said = repo.compound("loop", expect=3).stderr.partition("compound's sandbox refused ")[2]
    assert path in said.split("\n")[0] and key in said.split("\n")[0]


@needs_sandbox
def test_tests_that_the_sandbox_stops_cost_nothing_and_pass_with_a_home_of_their_own(repo):
    makes_a_folder = "import pathlib; (pathlib.Path.home() / '.calc').mkdir(exist_ok=True)"
    repo.commit({"calc.py": f"{makes_a_folder}\n{CALC}"})
    linter = "python3 -m py_compile calc.py"
    repo.configure(qualityChecks=[linter, CHECK])
    repo.plan(task("T-1"))
    repo.script("T-1", adds("double"))
    assert 'HOME="$TMPDIR"' in repo.compound("loop", expect=3).stderr
    assert repo.calls() == []
    repo.configure(qualityChecks=[linter, f'HOME="$TMPDIR" {CHECK}'])
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"} and not (repo.home / ".calc").exists()


@needs_sandbox
def test_a_refusal_that_the_agent_gets_past_is_told_too(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", f"mkdir ~/.my-agent || true\n{adds('double')}")
    assert f"refused {repo.home}/.my-agent. To allow it" in repo.compound("loop").stderr


@needs_sandbox
def test_a_token_in_gits_settings_cannot_be_read(repo):
    repo.git("remote", "add", "mirror", "https://me:t0ken-of-mine@git.example/shop")
    repo.git("config", "--global", "user.name", "Readable")
    config = shlex.quote(str(repo.root / ".git/config"))
    in_every_role(repo, f"cat ~/.gitconfig; if cat {config}; then exit 1; fi")


@needs_sandbox
def test_only_setup_can_fetch_with_gits_stored_login_or_sshs_agent(repo, serve):
    login = "Basic " + base64.b64encode(b"me:stored-t0ken").decode()
    asks = Response("", 401, {"www-authenticate": 'Basic realm="x"'})
    refs = Response("1" * 40 + "\trefs/heads/main\n", headers={"content-type": "text/plain"})
    url = serve(lambda r: refs if r.headers.get("authorization") == login else asks).url
    put(repo.home, {".git-credentials": url.replace("//", "//me:stored-t0ken@") + "\n"})
    put(repo.home, {".ssh/known_hosts": "", ".ssh/config": "", ".ssh/id_rsa": "private"})
    repo.git("config", "--global", "credential.helper", "store")
    repo.env["SSH_AUTH_SOCK"] = "/an/agent"
    fetch = f"git ls-remote {url}/private.git"
    ssh = 'test "$SSH_AUTH_SOCK" && cat ~/.ssh/known_hosts ~/.ssh/config && ! cat ~/.ssh/id_rsa'
    cannot = f"! {fetch} && ! cat ~/.git-credentials"
    repo.configure(setupCommands=[fetch, ssh], qualityChecks=[cannot], maxAttempts=1)
    repo.plan(task("T-1"))
    repo.script("T-1", f"{cannot} && touch done")
    repo.compound("loop")
    assert repo.states() == {"T-1": "checked"}


@needs_sandbox
def test_a_server_multiprocessing_a_terminal_and_chromium_work_inside(repo):
    uses = """
import http.server, multiprocessing, os, pty, subprocess, sys, threading
if __name__ == "__main__":
    pty.openpty()
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        assert pool.map(abs, manager.list([-1])) == [1]
    port = int(os.environ["COMPOUND_PORT"])
    server = http.server.HTTPServer(("127.0.0.1", port), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    page = subprocess.check_output([sys.argv[1], *flags, "--dump-dom", f"http://127.0.0.1:{port}"])
    assert b"calc.py" in page
"""
    repo.commit({"uses.py": uses})
    repo.configure(qualityChecks=[f"python3 uses.py {system_program('chromium')}"])
    assert "these pass" in repo.compound("doctor", expect=None).stdout


def _without_landlock():
    """As on a kernel that was built without it."""
    import ctypes

    import py_landlock.landlock_sys

    py_landlock.landlock_sys.get_syscall = lambda: lambda *_: ctypes.set_errno(errno.ENOSYS) * 0 - 1


def _with_a_landlock_that_does_nothing():
    import py_landlock

    py_landlock.restrict_self = lambda *_: None


@only_linux
@pytest.mark.parametrize("machine", [_without_landlock, _with_a_landlock_that_does_nothing])
def test_where_confinement_does_not_hold_nothing_is_spent(repo, machine):
    repo.configure(sandbox=None)
    repo.script_a_night()
    assert '"sandbox": false' in repo.compound("run", expect=3, prepare=machine).stderr
    findings = repo.compound("doctor", "--json", expect=3, prepare=machine).json["findings"]
    assert [f["name"] for f in findings if f["status"] == "problem"] == ["sandbox"]
    assert repo.calls() == []
    repo.configure(sandbox=False)
    repo.compound("run", prepare=machine)


@only_linux
def test_the_demo_runs_where_the_machine_cannot_confine(repo):
    demo = repo.compound("demo", "--dir", str(repo.base / "demo"), prepare=_without_landlock)
    assert "cannot confine" in demo.stderr
