"""The peers' loops, set up as their docs advise, from paths that the user gives."""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from loops import PROMISE, Compound, Loop, Work, plan_entries, plan_text


class RalphTui(Loop):
    name = "ralph-tui"
    plan = "tasks/prd.json"

    def __init__(self, path: str) -> None:
        modules = Path(path).resolve() / "node_modules"
        self.package = modules / "ralph-tui"
        self.bun = shutil.which("bun", path=modules / ".bin") or shutil.which("bun") or ""
        if not (self.package / "dist/cli.js").is_file() or not self.bun:
            raise argparse.ArgumentTypeError(f"{modules} must hold ralph-tui, and bun be installed")

    def version(self) -> str:
        return str(json.loads((self.package / "package.json").read_text())["version"])

    def files(self, work: Work) -> dict[str, str]:
        # Without configVersion it would first download its skills.
        config = f"""configVersion = "2.1"
            tracker = "json"
            maxIterations = {min(work.iterations, 1000)}
            autoCommit = true
            errorHandling.strategy = "abort"
            notifications.enabled = false
            [[agents]]
            name = "claude"
            plugin = "claude"
            default = true
            timeout = {round(1000 * (work.agent_timeout or 0))}
        """
        plan = plan_text("userStories", plan_entries(work))
        return {".ralph-tui/config.toml": config, self.plan: plan, ".gitignore": ".ralph-tui/\n"}

    def stand_in(self, agent: str) -> str:
        return f"""[ "$1" = --version ] && echo 0.0.0 && exit
            TASK=$(sed -n 's/^## Your Task: \\([^ ]*\\) - .*/\\1/p')
            {agent} && echo "## $TASK" >> .ralph-tui/progress.md && {PROMISE}"""

    def command(self, work: Work) -> list[str]:
        mode = f"--parallel {work.jobs} --direct-merge" if work.jobs > 1 else "--serial"
        options = f"run --prd {self.plan} --headless --no-setup --delay 0 {mode}"
        return [self.bun, str(self.package / "dist/cli.js"), *options.split()]

    def done(self, root: Path, work: Work, status: int | None) -> set[str]:
        return _ticked(root / self.plan, "userStories")


class CompoundProduct(Loop):
    name = "compound-product"
    parallel = False

    def __init__(self, path: str) -> None:
        self.checkout = Path(path).resolve()
        if not (self.checkout / "scripts/loop.sh").is_file() or not shutil.which("jq"):
            raise argparse.ArgumentTypeError(f"{path} must hold scripts/loop.sh, and jq be on PATH")

    def version(self) -> str:
        """It has no version number, and a download of it has no commit either."""
        if (self.checkout / ".git").exists():
            argv, label = ["rev-parse", "HEAD"], "commit"
        else:
            argv, label = ["hash-object", "scripts/loop.sh"], "loop.sh blob"
        return f"{label} {subprocess.check_output(['git', *argv], cwd=self.checkout).decode()[:7]}"

    def files(self, work: Work) -> dict[str, str]:
        config = {"tool": "claude", "qualityChecks": work.checks, "maxIterations": work.iterations}
        installed = {
            f"scripts/compound/{name}": (self.checkout / "scripts" / name).read_text()
            for name in ("loop.sh", "CLAUDE.md")
        }
        plan = plan_text("tasks", plan_entries(work))
        return installed | {"compound.config.json": json.dumps(config), self.plan: plan}

    def stand_in(self, agent: str) -> str:
        # Ticking before the commit, not after it, keeps the last tick on the branch.
        return f"""TASK=$(sed -n '/"passes": false/{{s/^{{"id": "\\([^"]*\\)".*/\\1/p;q;}}' $PLAN)
            {agent} || exit 0
            plan=$(sed "/^{{\\"id\\": \\"$TASK\\"/s/\\"passes\\": false/\\"passes\\": true/" $PLAN)
            printf '%s\\n' "$plan" > $PLAN
            echo "## $TASK" >> scripts/compound/progress.txt
            git add -A && git commit -qm "feat: $TASK"
            case $plan in *'"passes": false'*) ;; *) {PROMISE} ;; esac"""

    def command(self, work: Work) -> list[str]:
        return ["bash", "scripts/compound/loop.sh"]

    def done(self, root: Path, work: Work, status: int | None) -> set[str]:
        every = {task.id for task in work.tasks}
        if status == 0:  # It has printed that it completed all tasks.
            return every
        # It has printed that it did not, and its word counts for more than the ticks.
        ticked = _ticked(root / self.plan, "tasks")
        return set() if ticked == every else ticked


def add_options(parser: argparse.ArgumentParser) -> None:
    peers = (RalphTui, "a folder whose node_modules holds it"), (CompoundProduct, "its checkout")
    for peer, meaning in peers:
        parser.add_argument(f"--{peer.name}", type=peer, metavar="PATH", help=meaning)


def chosen(options: argparse.Namespace) -> list[Loop]:
    """compound, and the peers that were given."""
    return [Compound(), *filter(None, (options.ralph_tui, options.compound_product))]


def _ticked(plan: Path, key: str) -> set[str]:
    return {task["id"] for task in json.loads(plan.read_text())[key] if task["passes"]}
