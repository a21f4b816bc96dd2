"""A tree tests its own code, in an environment of its own."""

import json
import subprocess
import sys

import pytest

from support.repo import CALC, CHECK, adds, task
from support.tools import system_program, tool_program

# An editable install without a build backend, so that no package index is needed.
LINK_SRC = (
    'echo "$PWD/src" > "$(python -c \'import site; print(site.getsitepackages()[0])\')/calc.pth"'
)


@pytest.fixture
def src_layout(repo):
    """With the user's virtualenv active, and importing the user's own src/."""
    repo.git("rm", "-q", "calc.py")
    repo.configure(maxAttempts=1, setupCommands=[LINK_SRC], qualityChecks=["python -m unittest -q"])
    repo.commit({"src/calc.py": CALC, "pyproject.toml": ""})
    venv = repo.base / "my venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    repo.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{repo.env['PATH']}"}
    repo.env["PYTHONPATH"] = str(repo.root / "src")
    subprocess.run(LINK_SRC, shell=True, cwd=repo.root, env=repo.env, check=True)
    return repo


def test_broken_code_is_not_saved_by_the_users_editable_install(src_layout):
    repo, venv = src_layout, src_layout.base / "my venv"
    before = {path: path.read_bytes() for path in venv.rglob("*") if path.is_file()}
    repo.plan(task("T-1"))
    repo.script("T-1", "echo 'raise SystemError' >> src/calc.py; env > \"$OUT/env\"")
    repo.compound("loop", expect=1)
    assert repo.subjects() == []
    seen = (repo.base / "env").read_text()
    assert str(repo.root) not in seen
    assert str(venv) not in seen
    assert "POETRY_VIRTUALENVS_CREATE=false" in seen
    assert {path: path.read_bytes() for path in venv.rglob("*") if path.is_file()} == before


def test_what_the_agent_installed_only_for_itself_does_not_count(src_layout):
    site = "$(python -c 'import site; print(site.getsitepackages()[0])')"
    src_layout.plan(task("T-1"))
    src_layout.script(
        "T-1",
        f"""
        touch "{site}/leftpad.py"; echo 'import leftpad' >> src/calc.py
        python -m unittest -q; touch "$OUT/passed-for-agent"
        """,
    )
    src_layout.compound("loop", expect=1)
    assert (src_layout.base / "passed-for-agent").exists()


def test_a_project_on_a_python_as_old_as_that_of_macos_gets_its_environment(repo):
    old = tool_program("python3.9", "python3").parent
    repo.env |= {"PATH": f"{old}:{repo.env['PATH']}", "PIP_NO_INDEX": "1"}
    in_its_own = "import sys; assert sys.version_info < (3, 10) and sys.prefix != sys.base_prefix"
    repo.configure(setupCommands=["true"], qualityChecks=[f"python -c '{in_its_own}' && {CHECK}"])
    repo.plan(task("T-1"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_check_that_names_dot_venv_gets_the_trees_environment(src_layout):
    src_layout.configure(qualityChecks=[".venv/bin/python -m unittest -q"])
    src_layout.plan(task("T-1", verify=["python -c 'import calc; assert calc.double == 2'"]))
    src_layout.script("T-1", "echo 'double = 2' >> src/calc.py")
    src_layout.compound("loop")
    assert src_layout.states() == {"T-1": "proven"}
    assert ".venv" not in src_layout.files()


def test_an_npm_workspace_in_a_subfolder_links_to_the_tree_and_follows_its_manifest(repo):
    system_program("npm")
    package = {"workspaces": ["libs/*"], "scripts": {"test": "node test.js"}}
    repo.configure(setupCommands=None, qualityChecks=["cd web && npm test"])
    repo.commit(
        {
            "web/package.json": json.dumps(package),
            "web/test.js": "require('assert').equal(require('one'), 1)",
            "web/libs/one/package.json": '{"name": "one", "version": "1.0.0"}',
            "web/libs/one/index.js": "module.exports = 1",
        }
    )
    repo.plan(task("T-1", verify=["cd web && node -e 'process.exit(require(`two`) - 1)'"]))
    new = "cp -r one two; sed -i.local s/one/two/ two/package.json"
    repo.script("T-1.1", f"cd web/libs; {new}; echo 'module.exports = 0' > one/index.js")
    repo.script("T-1.2", "git checkout web/libs/one; test -e web/node_modules/two")
    repo.compound("loop", npm_config_offline="true", npm_config_audit="false")
    assert len(repo.calls()) == 2
    assert not any("node_modules" in name or "lock" in name for name in repo.files())


def test_local_files_come_along_and_are_never_committed(repo):
    repo.configure(copyFiles=[".env.test"], qualityChecks=[f"grep -q test .env.test && {CHECK}"])
    local = {"CLAUDE.local.md": "Be brief.", ".claude/settings.local.json": '{"permissions": {}}'}
    repo.write({".env.test": "MODE=test", ".env": "MODE=live", **local})
    repo.plan(task("T-1", "double"))
    seen = f'ls {" ".join(local)} .env.test; test ! -e .env; test -z "$(git remote)"\n'
    repo.script("T-1", seen + adds("double"))
    repo.compound("loop")
    assert not {".env.test", *local} & set(repo.files())
    assert "already failed" not in repo.pull_request_text()


def test_a_service_that_setup_starts_lives_until_teardown(repo):
    start = "(while echo tick; do sleep 0.1; done) & echo $! > $TMPDIR/pid; : > marker"
    alive = "ps -o stat= -p $(cat $TMPDIR/pid) | grep -v Z"
    repo.configure(
        setupCommands=[start], qualityChecks=[alive], teardownCommands=[f'{alive} >> "$OUT/ended"']
    )
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert len((repo.base / "ended").read_text().splitlines()) == 2
    assert "marker" not in repo.files()


def test_a_service_is_started_once_for_each_setup_and_found_on_the_trees_port(repo):
    connect = (
        "import os, socket; socket.create_connection(('127.0.0.1', os.environ['COMPOUND_PORT']))"
    )
    repo.commit({"connect.py": connect, "requirements.txt": ""})
    serve = "python3 -m http.server -b 127.0.0.1 $COMPOUND_PORT & echo $! > server.pid"
    start = f'! python3 connect.py && {{ {serve}; }} && echo >> "$OUT/starts"'
    repo.configure(
        setupCommands=[f"{start} && until python3 connect.py; do sleep 0.1; done"],
        qualityChecks=["python3 connect.py"],
    )
    repo.plan(task("T-1"))
    repo.script("T-1", "echo '# none' > requirements.txt")
    repo.compound("loop")
    assert len((repo.base / "starts").read_text()) == 3, "in each tree, and for the new manifest"


def test_an_agents_script_need_not_be_committed(repo):
    repo.write({"tools/agent.sh": adds("double")})
    repo.configure(agentCommand="bash ./tools/agent.sh")
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    assert "tools/agent.sh" not in repo.files()


def test_a_setup_that_fails_once_costs_no_attempt(repo):
    repo.configure(maxAttempts=1, setupCommands=['! rm "$OUT/outage" 2>/dev/null'])
    repo.plan(task("T-1"))
    repo.script("T-1", 'touch package.json "$OUT/outage"')
    repo.compound("loop")
    assert len(repo.calls()) == 1 and not (repo.base / "outage").exists()
