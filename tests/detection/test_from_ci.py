"""The config that a project's CI comes to."""

import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.adapters.service_command import Server
from orchestrator.adapters.stacks.detection import detect
from orchestrator.adapters.stacks.findings import texts
from support.files import write_files

NODE = {"package.json": {"scripts": {"test": "jest"}}, "package-lock.json": "{}"}
POSTGRES = {"db": {"image": "postgres:16", "ports": ["5433:5432"], "env": {"POSTGRES_DB": "shop"}}}
PORT = "${COMPOUND_POSTGRES_PORT}"


def job(*steps, **keys):
    return {"steps": [{"run": step} if isinstance(step, str) else step for step in steps], **keys}


def project(root, files, **jobs):
    workflow = json.dumps({"on": "pull_request", "jobs": jobs})
    write_files(root, files | {".github/workflows/ci.yml": workflow})
    subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)
    return root


def env_of(found):
    return {name: value.text for name, value in found.env.items()}


def reasons(found):
    return {each.text: each.reason for each in found.left_out}


@pytest.fixture(autouse=True)
def every_server_is_installed(monkeypatch):
    monkeypatch.setattr(Server, "find", lambda self: "/usr/bin/server")


def test_setup_checks_and_variables_are_those_of_ci(tmp_path):
    scripts = {"test": "jest", "lint": "eslint .", "build": "tsc", "cover": "jest --coverage"}
    build = {"run": "npm run build", "env": {"NODE_ENV": "production"}}
    test = {"run": "npm test -- --shard=1/3", "env": {"TZ": "UTC", "PATH": "/x"}}
    found = detect(
        project(
            tmp_path,
            NODE | {"package.json": {"scripts": scripts}},
            coverage=job("npm ci", "npm run cover"),
            test=job("npm install", "mkdir -p data", build, test, "mkdir later"),
        )
    )
    assert texts(found.checks) == ["npm run lint", "npm test"]
    assert texts(found.setup) == [
        "npm install",
        "mkdir -p data",
        "NODE_ENV=production npm run build",
    ]
    assert env_of(found) == {"TZ": "UTC"}
    assert [c.source for c in found.checks] == [
        "package.json",
        ".github/workflows/ci.yml, job test",
    ]
    assert detect(tmp_path, texts(found.checks)) == found
    assert texts(detect(tmp_path, ["true"]).setup) == ["npm ci"]


@pytest.mark.parametrize(
    "step, reason",
    [
        ("npm publish", "deploys"),
        ("npx wrangler deploy", "deploys"),
        ("npm run prepare-all", "deploys"),
        ("bash scripts/setup.sh", "deploys"),
        ("./gradlew test publishToSonatype", "deploys"),
        ("sudo make install", "sudo"),
        ("if true; then apt-get install x; fi", "sudo"),
        ("make test", "Docker"),
        ("npm install -g pnpm", "outside the project"),
        ("cp a ~/.npmrc", "outside the project"),
        ("touch ../a", "outside the project"),
        ("ln -sf $(which node) /opt/bin/node", "outside the project"),
        ("npx jest -c /home/runner/work/a/jest.json", "path on CI's machine"),
        ("python setup.py test", "no longer has"),
        ("npm run seed -- ${{ secrets.KEY }}", "secret"),
        ({"run": "npm run seed", "env": {"KEY": "${{ secrets.KEY }}"}}, "secret"),
        ("npm run seed -- $GITHUB_SHA", "only CI has"),
        ({"run": "npx eslint .", "continue-on-error": True}, "lets it fail"),
        ("mystery --now", "does not know"),
    ],
)
def test_a_step_that_a_tree_must_not_run_is_left_out_with_its_reason(tmp_path, step, reason):
    scripts = {"test": "jest", "seed": "node a.js", "prepare-all": "tsc", "postprepare-all": "gh x"}
    files = NODE | {
        "package.json": {"scripts": scripts},
        "scripts/setup.sh": "mkdir a\ngit push origin main\n",
        "Makefile": "test: up\n\tjest\nup:\n\tdocker compose up\n",
    }
    found = detect(project(tmp_path, files, test=job("npm ci", step, "npm test")))
    assert (texts(found.setup), texts(found.checks)) == (["npm ci"], ["npm test"])
    assert reason in reasons(found)[step if isinstance(step, str) else step["run"]]


def test_a_matrix_over_folders_checks_each_and_one_over_versions_only_once(tmp_path):
    files = {f"{folder}/{name}": text for folder in "ab" for name, text in NODE.items()}
    steps = [{"run": "npm ci && npm test", "working-directory": "${{ matrix.dir }}"}]
    matrix = {"dir": ["a", "b"], "node": [20, 22]}
    found = detect(project(tmp_path, files, test=job(*steps, strategy={"matrix": matrix})))
    assert texts(found.checks) == ["cd a && npm test", "cd b && npm test"]
    assert texts(found.setup) == ["cd a && npm ci", "cd b && npm ci"]


def test_tests_that_ci_does_not_run_come_from_the_manifests_with_their_install(tmp_path):
    files = {"requirements.txt": "flask", "tests/test_a.py": ""}
    found = detect(project(tmp_path, files, lint=job("pip install ruff==0.5", "ruff check")))
    assert texts(found.checks) == ["ruff check", "python -m pytest"]
    assert texts(found.setup)[1:] == ["python -m pip install -r requirements.txt pytest"]


def test_a_matrix_row_does_not_choose_the_trees_python(tmp_path):
    steps = ("uv sync -p ${{ matrix.v }}", "uv run --python=${{ matrix.v }} mypy .", "tox")
    keys = {"strategy": {"matrix": {"v": ["3.10", "3.13"]}}, "env": {"TOXENV": "py${{ matrix.v }}"}}
    found = detect(project(tmp_path, {}, test=job(*steps, **keys)))
    assert texts(found.checks) == ["uv run mypy .", "tox -e py"]
    assert (texts(found.setup)[0], found.env) == ("uv sync --inexact", {})


@pytest.mark.parametrize("is_there", [True, False])
def test_poetry_is_installed_only_if_missing_and_never_removes_itself(
    tmp_path, monkeypatch, is_there
):
    monkeypatch.setattr(shutil, "which", lambda name: is_there)
    steps = ("pip --quiet install poetry", "poetry sync", "poetry run pytest")
    found = detect(project(tmp_path, {"poetry.lock": "pytest"}, test=job(*steps)))
    assert texts(found.setup) == [steps[0]] * (not is_there) + ["poetry install"]


def test_checks_that_need_a_browser_or_a_server_are_left_out_with_their_setup(tmp_path):
    files = NODE | {"requirements.txt": "pytest", "Makefile": "check-links:\n\tcrawl localhost"}
    files["package.json"] = {"scripts": {"lint": "eslint --fix ."}}
    jobs = {
        "docs": job("npm ci", "mkdocs serve &", "make check-links"),
        "pages": job("pip install playwright", "playwright install", "pytest pages"),
        "unit": job("pip install -r requirements.txt", "pytest unit"),
    }
    found = detect(project(tmp_path, files, **jobs))
    assert texts(found.checks) == ["pytest unit"]
    assert texts(found.setup) == ["pip install -r requirements.txt"]
    assert "browser" in reasons(found)["pytest pages"]
    assert "server" in reasons(found)["make check-links"]


def test_the_only_tests_are_kept_though_their_job_installs_a_browser(tmp_path):
    found = detect(project(tmp_path, {}, test=job("npx playwright install", "npx jest")))
    assert texts(found.checks) == ["npx jest"]


def test_a_job_that_only_checks_types_is_kept_and_one_that_packages_is_not(tmp_path):
    types = "npx -y -p typescript@5 tsc -p web/jsconfig.json"
    scripts = {"package.json": '{"scripts": {"test": "jest", "build:docs": "tsc -p docs"}}'}
    jobs = {"test": job("npm test"), "types": job(types), "docs": job("npm run build:docs")}
    found = detect(project(tmp_path, scripts, **jobs))
    assert texts(found.checks) == [types, "npm test"]
    assert reasons(found) == {"npm run build:docs": "it only makes a package or docs"}


@pytest.mark.parametrize("line", ["script/test", "poetry run ./script/test", "bash script/test"])
def test_a_script_named_test_is_not_the_shells_own_command(tmp_path, line):
    files = {"script/test": "#!/bin/sh\ntest -d app\npytest --cov\n"}
    found = detect(project(tmp_path, files, test=job("test -f script/test", line)))
    assert texts(found.checks) == [line]


def test_a_task_that_cannot_be_read_goes_by_its_name_or_its_steps_title(tmp_path):
    files = {"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}
    last_steps = (
        {"name": "Interface tests", "run": "rake interface"},
        {"name": "Upload tests", "run": "rake hand_over"},
        {"name": "Sizes", "run": "rake sizes"},
    )
    found = detect(
        project(tmp_path, files, lint=job("rake lint"), test=job("rake unit", *last_steps))
    )
    assert sorted(texts(found.checks)) == ["rake interface", "rake lint", "rake unit"]
    assert list(reasons(found)) == ["rake hand_over", "rake sizes"]


def test_a_linter_of_the_roots_is_not_added_where_ci_lints_the_packages(tmp_path):
    scripts = {"lint": "turbo run lint", "format:check": "prettier --check .", "test": "jest"}
    files = {
        "package.json": {"workspaces": ["web"], "scripts": scripts},
        "web/package.json": {"scripts": {"lint": "eslint ."}},
    }
    found = detect(project(tmp_path, files, test=job("npm run lint", "npm test")))
    assert texts(found.checks) == ["npm run lint", "npm test"]


def test_a_dependency_that_is_named_as_a_linter_is_a_check(tmp_path):
    steps = (
        "uv run newtypes check",
        {"name": "Check the models", "run": "bundle exec consistent --config a.yml"},
        {"name": "Check the package", "run": "npx stranger"},
        "uv run mystery",
    )
    found = detect(project(tmp_path, {}, test=job(*steps)))
    assert texts(found.checks) == ["uv run newtypes check", "bundle exec consistent --config a.yml"]


def test_a_step_is_left_out_with_the_install_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    packed = "cd packed && npm install ${{ steps.pack.outputs.file }} && node index.js"
    steps = ("sudo npm install -g eslint@8", "eslint static", packed, "npm test")
    found = detect(project(tmp_path, NODE | {"packed/index.js": ""}, test=job(*steps)))
    assert (texts(found.setup), texts(found.checks)) == (["npm ci"], ["npm test"])
    assert all("needs an install" in reasons(found)[x] for x in ("eslint static", "node index.js"))


@pytest.mark.parametrize(
    ("step", "check"),
    [
        ({"shell": 'script -q -c "bash -e {0}"', "run": "pytest -x"}, "pytest -x"),
        ("npx concurrently --prefix none npm:test", "npx concurrently --prefix none npm:test"),
        ("cargo llvm-cov --lcov -- --test-threads 1", "cargo test -- --test-threads 1"),
    ],
)
def test_tests_are_found_inside_a_wrapper(tmp_path, step, check):
    assert texts(detect(project(tmp_path, NODE, test=job(step))).checks)[0] == check


def with_a_database(root):
    env = {
        "DATABASE_URL": "postgres://app:pw@localhost:5433/shop",
        "DB_HOST": "localhost",
        "MONGO_URL": "mongodb://localhost/a",
        "REPLICA_URL": "postgres://db.example.com/a",
    }
    files = NODE | {"settings.js": 'url = process.env.TEST_URL || "postgres://localhost/t"'}
    steps = ("npx prisma migrate deploy", "psql 'port=5433' -f a.sql", "npm test")
    return project(root, files, test=job(*steps, env=env, services=POSTGRES))


def test_each_address_leads_to_the_trees_own_server_or_is_left_out(tmp_path):
    found = detect(with_a_database(tmp_path))
    assert env_of(found) == {
        "DATABASE_URL": f"postgres://app:pw@127.0.0.1:{PORT}/shop",
        "TEST_URL": f"postgres://127.0.0.1:{PORT}/t",
        **dict.fromkeys(("DB_HOST", "PGHOST"), "127.0.0.1"),
        **dict.fromkeys(("DB_PORT", "PGPORT"), PORT),
        "PGUSER": "app",
    }
    assert texts(found.setup) == [
        "npm ci",
        "compound-service start postgres --user=app --database=shop",
        "npx prisma migrate deploy",
        f"psql 'port='\"{PORT}\"'' -f a.sql",
    ]
    assert set(reasons(found)) == {"MONGO_URL", "REPLICA_URL"}


def test_without_the_server_its_address_and_migrations_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "find", lambda self: None)
    found = detect(with_a_database(tmp_path))
    assert texts(found.setup) == ["npm ci"]
    assert "DATABASE_URL" in reasons(found) and "DATABASE_URL" not in found.env
    assert PORT in env_of(found)["TEST_URL"]
    assert "postgres is not on this machine" in found.warnings[0]


def test_ci_never_migrates_a_database_that_the_user_passes(tmp_path):
    found = detect(with_a_database(tmp_path), users_variables={"DATABASE_URL"})
    assert texts(found.setup) == ["npm ci"]
    assert "DATABASE_URL" not in found.env


def test_a_port_that_the_project_fixes_is_named_and_not_migrated(tmp_path):
    files = NODE | {"config/test.yml": "port: 5432"}
    found = detect(
        project(tmp_path, files, t=job("npx knex migrate", "npm test", services=POSTGRES))
    )
    assert "config/test.yml names the usual port" in found.warnings[0]
    assert "your own database" in reasons(found)["npx knex migrate"]


def test_a_copied_example_gets_the_trees_ports(tmp_path):
    example = 'A=1\r\nexport URL="postgres://u:a|b&c@localhost:5432/x"\nREDIS_HOST=localhost'
    files = NODE | {".env.example": example}
    found = detect(project(tmp_path, files, test=job("cp .env.example .env", "npm test")))
    ports = {"COMPOUND_POSTGRES_PORT": "40001", "COMPOUND_REDIS_PORT": "40002"}
    subprocess.run(found.setup[-1].text, shell=True, cwd=tmp_path, env=os.environ | ports)
    assert (tmp_path / ".env").read_text().split() == [
        "A=1",
        'URL="postgres://u:a|b&c@127.0.0.1:40001/x"',
        "REDIS_HOST=127.0.0.1",
        "REDIS_PORT=40002",
    ]


def test_a_service_of_gitlabs_is_known_by_its_alias(tmp_path):
    pipeline = """
        test:
          services: [{name: "mysql:8", alias: db}]
          variables:
            MYSQL_DATABASE: shop
            MYSQL_ROOT_PASSWORD: pw
            DSN: root:pw@tcp(db:3306)/shop
          script: go test ./...
    """
    found = detect(write_files(tmp_path, {".gitlab-ci.yml": pipeline}))
    assert env_of(found)["DSN"] == "root:pw@tcp(127.0.0.1:${COMPOUND_MYSQL_PORT})/shop"
    assert texts(found.setup) == ["compound-service start mysql --password=pw --database=shop"]


WORDS = [*"'\"()$\\;|#=*\n", "&&", "..", "/", "--", "-C", "a" * 300]
WORDS += ["cd", "cp", "npm", "run", "uv", "make"]


@seed(1)
@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*WORDS, "sudo", "${{ secrets.A }}"]), max_size=6).map(" ".join))
def test_no_script_brings_a_secret_into_the_config(tmp_path_factory, script):
    workflow = json.dumps({"on": "push", "jobs": {"test": job(script, "npm test")}})
    root = tmp_path_factory.getbasetemp() / "any-script"
    found = detect(write_files(root, NODE | {".github/workflows/ci.yml": workflow}))
    lines = texts((*found.checks, *found.setup, *found.env.values()))
    assert "npm test" in lines
    assert not any("secrets" in line or line.startswith("sudo") for line in lines)
