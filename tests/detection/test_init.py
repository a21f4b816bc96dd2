"""What `init` writes and says, and that a run works with it."""

import json

import pytest

from support.repo import task
from support.tools import postgres_programs

WORKFLOW = """
on: pull_request
jobs:
  test:
    services:
      postgres: {image: postgres, ports: ["5432:5432"], env: {POSTGRES_DB: shop}}
    env: {DATABASE_URL: "postgres://postgres@localhost:5432/shop"}
    steps:
      - run: sudo apt-get install postgresql-client
      - run: mkdir -p data && cp .env.example .env
      - run: psql "$DATABASE_URL" -c 'create table orders (n int)'
      - run: sh test.sh
"""
TEST = """set -e
test -d data
. ./.env
test "$URL" = "$DATABASE_URL"
psql "$URL" -c 'select * from orders'
python3 -m unittest discover -s tests
"""


@pytest.mark.parametrize("keeps_the_lines", [True, False])
def test_a_task_lands_with_what_ci_says_whether_written_or_detected(repo, keeps_the_lines):
    repo.script_a_night()
    repo.program("psql", f'exec {postgres_programs()}/psql "$@"')
    example = "URL=postgres://postgres@localhost:5432/shop\n"
    files = {".env.example": example, "test.sh": TEST, ".gitignore": "data\n.env\n__pycache__\n"}
    repo.commit(files | {".github/workflows/ci.yml": WORKFLOW})
    path = repo.root / "compound.config.json"
    path.unlink()
    shown = repo.compound("init", "--no-skills").stdout
    assert "sh test.sh  (from .github/workflows/ci.yml, job test)" in shown
    assert "sudo apt-get install postgresql-client: it needs sudo" in shown
    assert "5432" not in path.read_text()

    written = json.loads(path.read_text())
    keys = ("qualityChecks", "setupCommands", "teardownCommands")
    config = {key: value for key, value in repo.config.items() if key not in keys}
    if keeps_the_lines:
        config |= {key: written[key] for key in keys} | {"env": config["env"] | written["env"]}
    path.write_text(json.dumps(config))
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    assert "def double" in repo.show("calc.py")


def test_an_app_without_tests_and_with_another_node_is_told_both(repo):
    (repo.root / "compound.config.json").unlink()
    repo.git("rm", "-rq", "tests")
    package = {"scripts": {"build": "vite build"}, "engines": {"node": "24"}}
    repo.write({"package.json": json.dumps(package)})
    repo.program("node", "echo v22.1.0")
    found = repo.compound("init", "--no-skills", "--json").json
    source = {"key": "qualityChecks", "text": "npm run build", "source": "package.json"}
    assert found["sources"] == [source]
    toolchain, no_tests = found["warnings"]
    assert toolchain == "package.json asks for node 24, and this machine has 22.1.0."
    assert no_tests.startswith("No test judges")


def test_a_kept_config_whose_folder_is_gone_is_named(repo):
    repo.configure(qualityChecks=[*repo.config["qualityChecks"], "cd web && npm test"])
    shown = repo.compound("init", "--no-skills").stdout
    assert "`cd web && npm test` runs in web/, which does not exist" in shown
    assert "No test judges" not in shown
