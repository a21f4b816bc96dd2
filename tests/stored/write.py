"""Has a release do a little of everything, with a scripted agent, and saves what it stored.

    PYTHONPATH=tests .venv/bin/python tests/stored/write.py CHECKOUT [SCENARIO...]

CHECKOUT is a clean checkout of the release, installed into its own `.venv`. It needs Linux. The
files go into a folder named after the commit, where test_stored.py finds them. Never edit them.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from support import snapshot
from support.github import GitHub
from support.repo import REPORT, Repo, adds, finish, task, wait_until
from support.schedulers import script_schedulers
from support.server import serving

SKILL = "---\nname: {0}\ndescription: {2}\nkind: {1}\n---\n\n## Rule\n\n{2}\n"


class Machine(Repo):
    """A user's machine, on which `compound` is the release."""

    def __init__(self, base, source, serve):
        super().__init__(base, base)
        self.source, self.python, self.serve = source, str(source / ".venv/bin/python"), serve
        self.forge = None
        # No certificate or index of this machine's may reach the job's record.
        kept = ("HOME", "PATH", "LANG", "GIT_CONFIG_NOSYSTEM", "OUT")
        self.env = {name: self.env[name] for name in kept}
        snapshot.install_agent(self)
        self.config = {key: self.config[key] for key in ("tool", "qualityChecks", "setupCommands")}
        self.configure(agentCommand=snapshot.AGENT, maxAttempts=2)
        self.git("commit", "-qa", "--amend", "--no-edit")

    def start(self, *args):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        command = [self.python, "-P", "-m", "orchestrator", *args]
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, **pipes)

    def compound(self, *args, expect=0):
        return finish(self.start(*args), expect)

    def add_forge(self):
        self.forge = GitHub(self, self.serve)

    def add_skill(self, name, kind, text, *options):
        (self.base / "SKILL.md").write_text(SKILL.format(name, kind, text))
        self.compound("skills", "propose", str(self.base / "SKILL.md"), *options)

    def learn(self):
        """Skills and memory, and the script of a night that adds to both."""
        self.add_skill("whole-numbers", "rule", "Keep sums whole.", "--approved", "--project")
        self.add_skill("name-the-test", "procedure", "Name a test after it.", "--approved")
        self.add_skill("still-waiting", "rule", "Nobody has approved this.")
        self.compound("skills", "trust", "name-the-test", "--to", "trusted")
        self.compound("skills", "pin", "name-the-test")
        notes = "# Lessons\n\n- Halving must keep the remainder\n- Halving is done on Fridays\n"
        self.write({"notes/sums.md": notes})
        self.compound("memory", "sync", "notes")
        self.compound("memory", "forget", "Halving is done on Fridays")
        self.script_a_night()
        said = (
            "<learning>Doubling must round half up</learning><skill-used>whole-numbers</skill-used>"
        )
        self.script("T-1", f"{adds('double')}\necho '{said}'")
        self.answer("verify-skill", "No verdict.")


def local(machine):
    """A finished run, skills and memory, in a project with no remote."""
    machine.learn()
    machine.compound("run")
    machine.compound("skills", "export", str(machine.home / "skills.tar.gz"))


def published(machine):
    """The same with a remote, run by the schedule, and its pull request."""
    machine.add_forge()
    machine.learn()
    script_schedulers(machine)
    machine.compound("schedule", "install", "--at", "00:30")
    machine.compound("schedule", "run")


def blocked(machine):
    machine.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    machine.script("T-2", "sed -i s/+/-/ calc.py")
    machine.compound("run", expect=1)


def killed(machine):
    """T-1 has landed, and the agent is in the middle of T-2."""
    machine.add_forge()
    machine.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    machine.script("T-2", "sleep 600")
    child = machine.start("run")
    wait_until(lambda: "implement T-2" in machine.calls())
    wait_until(lambda: machine.state_files("heartbeat"))
    child.kill()
    child.communicate()


def planned(machine):
    """The config that `init` writes, and the files that `plan` leaves."""
    machine.script_a_night()
    machine.commit({"reports/daily.md": REPORT})
    machine.compound("plan")
    (machine.root / "compound.config.json").unlink()
    machine.program("claude", "exit 0")
    machine.compound("init", "--no-skills", "--tool", "claude")


def session(machine):
    """A loop in its third iteration."""
    arguments = "Write DONE --verify 'test -f DONE' --max-iterations 9"
    command = {"command_name": "compound:compound-loop", "command_args": arguments}
    snapshot.fire_hook(machine, machine.source, "UserPromptExpansion", **command)
    for _ in range(2):
        snapshot.fire_hook(machine, machine.source, "Stop", last_assistant_message="Not yet.")


def misled(machine):
    """Lessons from a stranger's branches, and skills that only the verifier let in."""
    log, entry = "scripts/compound/{}progress.txt", "## 2026-02-03 00:10 - T-1\n- Lesson: {}\n"
    machine.commit({log.format("runs/old/"): entry.format("paint dries slowly")})
    machine.add_forge()
    machine.git("checkout", "-q", "--detach")
    for place in ("", "runs/theirs/"):
        machine.commit({log.format(place): entry.format(f"paint as strangers say in {place}logs")})
    machine.git("update-ref", "refs/remotes/fork/compound/theirs", "HEAD")
    machine.git("checkout", "-q", "main")
    machine.compound("memory", "sync")
    machine.git("update-ref", "-d", "refs/remotes/fork/compound/theirs")
    machine.git("rm", "-q", log.format("runs/old/"))
    machine.commit()
    machine.git("push", "-q", "origin", "main")
    good = {"verdict": "PASS", "reason_text": "Each step fits the task.", "confidence": 0.9}
    bad = {"verdict": "PASS-low-confidence", "reason_text": "This is unsafe.", "confidence": 0}
    for name, verdict in (("unsafe", bad), ("by-hand", good), ("approved-later", bad)):
        machine.add_skill(name, "rule", f"Follow {name}.")
        machine.answer("verify-skill", verdict)
        machine.compound("skills", "verify", name, "--task", "Adding up")
    machine.compound("skills", "demote", "approved-later")
    machine.compound("skills", "approve", "approved-later")
    machine.add_skill("in-a-run", "rule", "Add the double function with care.")
    machine.answer("verify-skill", good)
    machine.script_a_night(task("T-1", "double", description="A function, written with care."))
    machine.script("T-1", adds("double") + "echo '<learning>double() rounds up</learning>'")
    machine.compound("run")
    for _ in range(3):
        machine.compound("skills", "use", "in-a-run")
    machine.compound("skills", "export", str(machine.home / "skills.tar.gz"))


def main(source, names):
    describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    release = subprocess.check_output(describe, cwd=source, text=True).strip()
    for scenario in (local, published, blocked, killed, planned, session, misled):
        if names and scenario.__name__ not in names:
            continue
        with ExitStack() as stack:
            base = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            machine = Machine(base, source, lambda respond: stack.enter_context(serving(respond)))
            scenario(machine)
            path = Path(__file__).parent / release / f"{scenario.__name__}.yaml"
            text = snapshot.save(machine, machine.forge, machine.python, source, path)
            for place in (base.name, f"{sys.base_prefix}/lib"):
                assert place not in text, f"{path} names {place}"
            print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
