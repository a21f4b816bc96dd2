"""Two ways to drive the hooks: event by event, and through the public Claude Code CLI."""

import json
import shutil
import subprocess
import sys
import uuid

import pytest

from support.models import anthropic_reply, claude_variables, text
from support.tools import ROOT, npm_program

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
OLDEST_PYTHON = ROOT / ".tools/python3.9/bin/python3"


class Reply(dict):
    @property
    def to_user(self):
        return self.get("systemMessage") or self.get("reason", "")

    @property
    def to_agent(self):
        return self.get("hookSpecificOutput", {}).get("additionalContext") or self.get("reason", "")


class Session:
    """Plays Claude Code's part, with events shaped as that CLI sends them."""

    def __init__(self, repo):
        self.repo, self.id, self.turn = repo, str(uuid.uuid4()), 0
        self.env = {"CLAUDE_PROJECT_DIR": str(repo.root), "CLAUDE_PLUGIN_ROOT": str(ROOT)}
        self.cwd = repo.root
        self.transcript = repo.base / f"{self.id}.jsonl"
        self.transcript.touch()
        self.state = repo.root / f".claude/compounder-{self.id}.local.md"
        self.record = repo.home / f".local/state/compound/sessions/{self.id}.json"

    def spawn(self, name, python_options=(), **fields):
        hook = HOOKS[name][0]["hooks"][0]
        args = [arg.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for arg in hook["args"]]
        event = {"hook_event_name": name, "session_id": self.id, "prompt_id": f"p{self.turn}"}
        event |= {"transcript_path": str(self.transcript), "cwd": str(self.cwd), **fields}
        source = self.repo.base / f"event-{uuid.uuid4()}"
        source.write_text(json.dumps(event))
        with source.open() as stdin:
            return subprocess.Popen(
                [hook["command"], *python_options, *args],
                cwd=self.cwd,
                env=self.repo.env | self.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

    def fire(self, name, **fields):
        child = self.spawn(name, **fields)
        stdout, stderr = child.communicate(timeout=120)
        assert (child.returncode, stderr) == (0, "")
        return Reply(json.loads(stdout or "{}"))

    def say(self, prompt):
        self.turn += 1
        return self.fire("UserPromptSubmit", prompt=prompt)

    def command(self, name, arguments=""):
        assert self.say(f"/{name} {arguments}") == {}
        return self.fire(
            "UserPromptExpansion", command_name=f"compound:{name}", command_args=arguments
        )

    def start(self, arguments):
        return self.command("compound-loop", arguments)

    def note(self, **entry):
        with self.transcript.open("a") as file:
            print(json.dumps(entry), file=file)

    def stop(self, message="Some progress.", tools=True, **fields):
        block = {"type": "tool_use", "name": "Bash"} if tools else text(message)
        if self.transcript.exists():
            self.note(type="assistant", message={"content": [block]})
        return self.fire(
            "Stop", **({"last_assistant_message": message} if message else {}), **fields
        )

    def promise(self, before=""):
        return self.stop(f"{before}\n<promise>COMPLETE</promise>")

    @property
    def iteration(self):
        lines = self.state.read_text().split("\n")
        return int(next(line for line in lines if line.startswith("iteration:")).split()[1])


class Claude:
    """The real CLI, with a scripted model on the loopback interface."""

    def __init__(self, repo, serve):
        self.repo, self.script = repo, []
        repo.install("claude", npm_program("claude"))
        self.server = serve(self._respond)
        repo.env |= claude_variables(self.server)

    def _respond(self, request):
        step = self.script.pop(0) if self.script else "The script has ended."
        if isinstance(step, str):
            return anthropic_reply(request, text(step))
        return anthropic_reply(request, *step) if isinstance(step, list) else step

    def run(self, *args, stdin="", expect=0):
        done = subprocess.run(
            ["claude", *args],
            input=stdin,
            cwd=self.repo.root,
            env=self.repo.env,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout

    def install_plugin(self):
        """From the files that a clone would have, with nothing installed by pip."""
        clone = self.repo.base / "a clone"
        for name in self.repo.git("ls-files", "-co", "--exclude-standard", cwd=ROOT).split("\n"):
            if (ROOT / name).is_file():
                (clone / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, clone / name)
        self.run("plugin", "marketplace", "add", str(clone))
        self.run("plugin", "install", "compound@compound")
        return clone

    def type(self, prompt, *script, resume=False, expect=0):
        """Returns what the user is shown."""
        self.script = list(script)
        options = ["--output-format", "stream-json", "--verbose", "--allowedTools", "Bash"]
        options += ["--resume", self.session] if resume else []
        stdout = self.run("-p", *options, stdin=prompt, expect=expect)
        events = [json.loads(line) for line in stdout.split("\n") if line]
        self.session = events[-1]["session_id"]
        shown = [e.get("content") or e.get("output") or e.get("result") for e in events]
        return "\n".join(item for item in shown if isinstance(item, str))

    @property
    def calls(self):
        return len(self.server.requests)

    def heard(self):
        """The text of the model's last request."""
        contents = [message["content"] for message in self.server.requests[-1].body["messages"]]
        blocks = [b for c in contents for b in ([text(c)] if isinstance(c, str) else c)]
        return "\n".join(block.get("text", "") for block in blocks)


@pytest.fixture
def on_oldest_python(repo):
    """`python3` becomes 3.9 where that is installed. One test insists that it is."""
    if OLDEST_PYTHON.exists():
        repo.install("python3", OLDEST_PYTHON)


@pytest.fixture
def new_session(repo, on_oldest_python):
    return lambda: Session(repo)


@pytest.fixture
def session(new_session):
    return new_session()


@pytest.fixture
def claude(repo, serve, on_oldest_python):
    return Claude(repo, serve)


class Skills:
    """A store in the temporary home, and the real `compound` on PATH."""

    def __init__(self, repo):
        self.repo, self.home = repo, repo.home / ".claude/compounded"
        repo.program(
            "compound", f'echo "$2" >> "$OUT/asked"; exec {sys.executable} -m orchestrator "$@"'
        )

    def add(self, name, tier, text, description="", kind="procedure"):
        """Before the store is first opened, a skill's folder decides its tier."""
        folder = self.home / f"skills/.{tier}/{name}"
        folder.mkdir(parents=True)
        head = f"name: {name}\ndescription: {description or text}\nkind: {kind}"
        body = f"## Rule\n\n{text}" if kind == "rule" else text
        (folder / "SKILL.md").write_text(f"---\n{head}\n---\n\n{body}\n")
        return folder / "SKILL.md"

    def rule(self, name, text, tier="verified"):
        return self.add(name, tier, text, kind="rule")

    def show(self, name):
        return self.repo.compound("skills", "show", name, "--json").json

    def standing(self, name):
        skill = self.show(name)
        return skill["tier"], skill["uses"], skill["streak"]

    @property
    def asked(self):
        path = self.repo.base / "asked"
        return path.read_text().split() if path.exists() else []

    @property
    def log(self):
        lines = (self.home / "logs/auto_propose.jsonl").read_text().splitlines()
        return list(map(json.loads, lines))


@pytest.fixture
def skills(repo):
    return Skills(repo)
