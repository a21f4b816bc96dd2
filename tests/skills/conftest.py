import json
import os

import pytest
from click.testing import CliRunner

from orchestrator.cli import compound
from support.repo import Result


def skill_text(name, description=None, body=None, kind=None):
    description = description or f"Handles the {name} chore."
    body = body or f"Steps of {name}."
    kind = f"kind: {kind}\n" if kind else ""
    return f"---\nname: {name}\ndescription: {description}\n{kind}---\n\n{body}\n"


class Skills:
    """`compound skills`, run in this process on one home."""

    text = staticmethod(skill_text)

    def __init__(self, home):
        self.home = home

    def __call__(self, *args, expect=0, stdin=None, **env):
        env = {"COMPOUNDED_HOME": str(self.home), **env}
        done = CliRunner().invoke(
            compound, ["skills", *map(str, args)], stdin, env, catch_exceptions=False
        )
        assert done.exit_code == expect, done.output
        return Result(done.exit_code, done.stdout, done.stderr)

    def add(self, name, tier="verified", *options, **fields):
        self("propose", "-", *options, stdin=skill_text(name, **fields))
        self("trust", name, "--to", tier)

    def lay(self, name, tier, text=None, **fields):
        """Puts a folder there, as compounded or a person would."""
        path = self.file(name, tier)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((text or skill_text(name, **fields)).encode())
        return path

    def file(self, name, tier):
        return self.home / f"skills/.{tier}/{name}/SKILL.md"

    def configure(self, **sections):
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.json").write_text(json.dumps(sections))

    def all(self):
        return {each["name"]: each for each in self("status", "--json").json["skills"]}

    def tiers(self):
        return {name: each["tier"] for name, each in self.all().items()}

    def history(self, name):
        return self("show", name, "--json").json["history"]

    def elsewhere(self, name="other home"):
        return Skills(self.home.with_name(name))


@pytest.fixture
def skills(tmp_path, monkeypatch):
    home = tmp_path / "home/.claude/compounded"  # Where a `repo` in the same test looks.
    for name in [name for name in os.environ if name.startswith("COMPOUND_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COMPOUNDED_HOME", str(home))
    monkeypatch.chdir(tmp_path)
    return Skills(home)
