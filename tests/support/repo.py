"""A user's repository, with a home folder of its own and a scripted agent."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from orchestrator.adapters.sandbox.confining import obstacle
from support.forked import run_forked

# TEST_JOBS=4 runs every test with that many jobs.
JOBS = int(os.environ["TEST_JOBS"]) if os.environ.get("TEST_JOBS") else None
CHECK = "python3 -m unittest -q"
CALC = "def add(a, b):\n    return a + b\n"
TEST_CALC = """import unittest

from calc import add


class AddTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
REPORT = "# Daily\n\n## Errors\n\n- 12 users asked for double(), which is missing\n- One typo\n"
# Runs the most specific script that the test wrote: T-1.2 on the second call for T-1, else T-1.
_AGENT = """#!/bin/bash
here=$(dirname "$0")
name=${COMPOUND_TASK_ID:-$COMPOUND_PHASE}
echo "$COMPOUND_PHASE $name" >> "$here/calls"
number=$(grep -c " $name$" "$here/calls")
cat > "$here/$name.$number.prompt"
for script in "$name.$number" "$name"; do
    [ -f "$here/$script.sh" ] && exec bash -e "$here/$script.sh"
done
echo "no script for $name"
"""
# What lets package managers work on this machine, and holds no login.
_PASSED = ("PIP_", "UV_", "SSL_", "REQUESTS_CA", "NODE_EXTRA_CA", "npm_config_", "NPM_CONFIG_")
_PROGRAMS = ("git", "node", "npm", "make", "git-lfs")


def adds(function):
    """The script of an agent that honestly adds a function that doubles, with its test."""
    return f"""
        printf '\\n\\ndef {function}(x):\\n    return 2 * x\\n' >> calc.py
        printf '%s\\n' 'import unittest, calc' 'class T(unittest.TestCase):' \\
            '    def test_it(self): self.assertEqual(calc.{function}(4), 8)' \\
            > tests/test_{function}.py
    """


def task(task_id, function=None, **fields):
    verify = {"verify": [f"python3 -m unittest -q tests.test_{function}"]} if function else {}
    title = f"Add {function}" if function else f"Do {task_id}"
    return {"id": task_id, "title": title, "passes": False, **verify, **fields}


def until(condition):
    return f"for _ in $(seq 1200); do {condition} && break; sleep 0.05; done; {condition}\n"


def once_started(*task_ids):
    return "".join(until(f'grep -q " {name}$" "$OUT/agent/calls"') for name in task_ids)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def text(self):
        return self.stdout + self.stderr


class Repo:
    branch = "compound/work"

    def __init__(self, folder, base=None):
        """`base` is the scripts' $OUT. Landlock lets no file be made beside the checkout."""
        self.base = base = base or folder / "out"
        self.root = folder / "my project"
        self.home = folder / "home"
        self.bin = base / "bin"
        self.scripts = base / "agent"
        for made in (self.root, self.home, self.bin, self.scripts):
            made.mkdir(parents=True)
        python = base / "python/bin/python3"
        python.parent.mkdir(parents=True)
        python.symlink_to(Path(sys.executable).resolve())
        # As a bare virtualenv it has none of the machine's packages, and starts sooner.
        settings = f"home = {python.resolve().parent}\ninclude-system-site-packages = false\n"
        (base / "python/pyvenv.cfg").write_text(settings)
        for name in _PROGRAMS:
            if target := shutil.which(name):
                self.install(name, target)
        self.env = {name: value for name, value in os.environ.items() if name.startswith(_PASSED)}
        self.env |= {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{python.parent}:{_system_path(base)}",
        }
        self.env |= {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", "OUT": str(base)}
        (self.scripts / "agent").write_text(_AGENT)
        self.config = {
            "tool": "command",
            "agentCommand": f"bash {self.scripts / 'agent'}",
            "qualityChecks": [CHECK],
            "setupCommands": [],
            "review": False,
            "jobs": JOBS,
            "env": {"OUT": str(base)},
            "sandbox": False if obstacle() else None,
        }
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test User")
        self.git("config", "user.email", "user@example.com")
        self.configure()
        files = {"calc.py": CALC, "tests/__init__.py": "", "tests/test_calc.py": TEST_CALC}
        self.commit(files | {".gitignore": "__pycache__/\nbuild/\n*.local\n"})

    def install(self, name, target):
        (self.bin / name).symlink_to(target)

    def program(self, name, script):
        (self.bin / name).unlink(missing_ok=True)  # It may be a link to the machine's own.
        (self.bin / name).write_text(f"#!/bin/bash\n{dedent(script)}")
        (self.bin / name).chmod(0o755)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None, message="Work of the user's"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def configure(self, **keys):
        self.config = {k: v for k, v in (self.config | keys).items() if v is not None}
        self.write({"compound.config.json": json.dumps(self.config)})

    def script(self, name, text):
        (self.scripts / f"{name}.sh").write_text(dedent(text))

    def answer(self, name, value):
        (self.scripts / f"{name}.txt").write_text(
            value if isinstance(value, str) else json.dumps(value)
        )
        self.script(name, f"cat {self.scripts / name}.txt")

    def plan(self, *tasks):
        plan = {"branchName": self.branch, "description": "More sums", "tasks": list(tasks)}
        self.write({"scripts/compound/prd.json": json.dumps(plan, indent=2) + "\n"})

    def script_a_night(self, *tasks, **analysis):
        """A report, and the agent's answers from the analysis to an honest T-1."""
        self.write({"reports/daily.md": REPORT})
        cited = [{"line": 5, "quote": "12 users asked for double()"}]
        priority = {"priority_item": "Add double()", "rationale": "Most asked for."}
        priority |= {"branch_name": self.branch, "citations": cited} | analysis
        self.answer("analyze", {"priorities": [priority]})
        self.answer("prd", "# PRD: Add double()\n\nIt doubles.\n")
        self.answer("tasks", {"tasks": list(tasks) or [task("T-1", "double")]})
        self.script("T-1", adds("double"))

    def add_remote(self, default="main"):
        remote = self.base / "remote.git"
        self.git("init", "-q", "--bare", "-b", default, str(remote))
        self.git("remote", "add", "origin", str(remote))
        self.git("push", "-q", "origin", f"main:{default}")
        return remote

    def start(self, *args, cwd=None, launcher=("-m", "orchestrator"), **env):
        return subprocess.Popen(
            [sys.executable, "-P", *launcher, *args],
            cwd=cwd or self.root,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def compound(self, *args, expect=0, cwd=None, prepare=None, **env):
        ended = run_forked(args, cwd or self.root, self.env | env, prepare)
        return _checked(Result(*ended), expect)

    def git(self, *args, cwd=None):
        done = subprocess.run(
            ["git", *args], cwd=cwd or self.root, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def show(self, path, revision=None):
        return self.git("show", f"{revision or self.branch}:{path}")

    def files(self):
        return self.git("ls-tree", "-r", "--name-only", self.branch).split("\n")

    def subjects(self):
        return self.git("log", "--reverse", "--format=%s", f"main..{self.branch}").splitlines()

    def states(self):
        """Each task's evidence if it is done, and otherwise its state."""
        tasks = self.compound("status", "--json").json["tasks"]
        return {item["id"]: item["evidence"] or item["state"] for item in tasks}

    def calls(self):
        path = self.scripts / "calls"
        return path.read_text().splitlines() if path.exists() else []

    def prompt(self, name, number=1):
        return (self.scripts / f"{name}.{number}.prompt").read_text()

    def state_files(self, pattern="*"):
        return [
            path for path in self.home.rglob(pattern) if path.is_file() and "runs" in path.parts
        ]

    def events(self, *names):
        """Of all its runs, less a line that a crash tore."""
        texts = (path.read_text() for path in self.state_files("journal.jsonl"))
        found = [json.loads(line) for text in texts for line in text.split("\n")[:-1]]
        return [event for event in found if not names or event["event"] in names]

    def pull_request_text(self):
        if not self.state_files("pull-request.md"):
            self.compound("publish", expect=None)
        return max(self.state_files("pull-request.md"), key=os.path.getmtime).read_text()

    def assert_every_commit_passes(self, *checks, with_original_tests=True):
        """Judges the branch from a fresh clone, as a reviewer's machine would."""
        clone = self.base / "fresh clone"
        shutil.rmtree(clone, ignore_errors=True)
        self.git("clone", "-q", "--no-local", "-b", self.branch, str(self.root), str(clone))
        for commit in self.git("rev-list", f"main..{self.branch}").split():
            for tests in (commit, "origin/main")[: 1 + with_original_tests]:
                self.git("checkout", "-qf", commit, cwd=clone)
                self.git("clean", "-qfdx", cwd=clone)
                self.git("checkout", tests, "--", "tests", cwd=clone)
                for check in checks or self.config["qualityChecks"]:
                    done = subprocess.run(
                        check, shell=True, cwd=clone, env=self.env, capture_output=True, text=True
                    )
                    assert done.returncode == 0, f"{commit}: {done.stdout}{done.stderr}"


def finish(child, expect=0):
    stdout, stderr = child.communicate(timeout=600)
    return _checked(Result(child.returncode, stdout, stderr), expect)


def _checked(result, expect):
    assert "orchestrator/cli/__init__.py" not in result.stderr, result.stderr
    assert expect is None or result.status == expect, result.text
    return result


def _system_path(base):
    """The system's folders, less any agent or `gh` that this machine has installed there."""
    private = ("claude", "codex", "amp", "copilot", "gh", "agent-browser")
    private += ("gemini", "opencode", "qwen", "cursor-agent", "agent")
    folders = []
    for number, folder in enumerate(map(Path, ("/usr/bin", "/bin"))):
        if any((folder / name).exists() for name in private):
            copy = base / f"system-{number}"
            copy.mkdir()
            for program in folder.iterdir():
                if program.name not in private:
                    (copy / program.name).symlink_to(program)
            folder = copy
        folders.append(str(folder))
    return ":".join(folders)
