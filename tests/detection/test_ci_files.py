"""GitHub's and GitLab's files, as jobs."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.adapters.ci import pull_request_jobs
from orchestrator.adapters.ci.expressions import Partial, Unknown, filled_text, may_hold
from orchestrator.adapters.ci.scripts import commands_of, statements
from orchestrator.adapters.stacks.detection import detect
from orchestrator.adapters.stacks.findings import texts
from orchestrator.adapters.stacks.toolchains import pinned_toolchains
from support.files import write_files

WORKFLOW, GITLAB = ".github/workflows/ci.yml", ".gitlab-ci.yml"
CONTEXT = {"github": Partial({"ref": "pr"}), "secrets": Partial({}, Unknown.UNSET), "matrix": {}}


def commands(root, files):
    jobs = pull_request_jobs(write_files(root, files)).jobs
    return [(c.folder, c.text, c.env) for job in jobs for c in commands_of(job, root)]


@pytest.mark.parametrize(
    "on, runs",
    [
        ("pull_request", True),
        ("[push]", True),
        ("{pull_request: {types: [opened], branches: [main]}}", True),
        ("{push: {branches: ['**']}}", True),
        ("{pull_request: {types: [closed]}}", False),
        ("{push: {branches: [main]}}", False),
        ("{push: {tags: [v*]}, schedule: [], pull_request_target: {}}", False),
    ],
)
def test_only_what_a_pull_request_starts_is_read(tmp_path, on, runs):
    text = f"\ufeffon: {on}\r\njobs:\r\n  a:\r\n    steps: [run: make]\r\n"
    assert bool(commands(tmp_path, {WORKFLOW: text})) == runs


@pytest.mark.parametrize(
    "condition, holds",
    [
        ("github.ref == 'refs/heads/main'", False),
        ("${{ !cancelled() && startsWith(github.ref, 'P') }}", True),
        ("github.sha == 'x' && failure()", False),
        ("github.sha == 'x' || matrix.extra", True),
        ("secrets.KEY != ''", False),
        ("contains(fromJSON('[\"a\"]'), github.ref)", False),
    ],
)
def test_conditions(condition, holds):
    assert may_hold(condition, CONTEXT) == holds


def test_a_workflow_with_its_matrix_action_and_called_workflow(tmp_path):
    files = {
        WORKFLOW: """
            on: pull_request
            jobs:
              call: {uses: ./.github/workflows/called.yml, with: {suite: unit}}
              later: {if: github.event_name == 'push', steps: [run: never]}
        """,
        ".github/workflows/called.yml": """
            on: {workflow_call: {inputs: {suite: {}, zone: {default: UTC}}}}
            env: {TZ: "${{ inputs.zone }}"}
            jobs:
              test:
                runs-on: ${{ matrix.os }}
                strategy:
                  matrix:
                    os: [windows-latest, ubuntu-latest]
                    part: [api, old]
                    exclude: [part: old]
                    include: [{part: api, python: 3.10}]
                defaults: {run: {working-directory: "${{ matrix.part }}"}}
                steps:
                  - uses: ./.github/actions/prepare
                    with: {version: "${{ matrix.python }}"}
                  - run: |
                      (cd sub && first) # a comment
                      KEY=${{ secrets.KEY || 'none' }} second \\
                        ${{ inputs.suite }} | tee log
        """,
        ".github/actions/prepare/action.yml": """
            runs:
              using: composite
              steps:
                - uses: actions/setup-python@v5
                  with: {python-version: "${{ inputs.version }}"}
                - {run: 'echo "MODE=ci" >> "$GITHUB_ENV"', shell: bash}
        """,
    }
    env = {"TZ": "UTC", "MODE": "ci"}
    assert commands(tmp_path, files) == [
        ("api/sub", "first", env),
        ("api", "second unit", env | {"KEY": "none"}),
    ]
    [pin] = pinned_toolchains(tmp_path)
    assert (pin.tool, pin.version, pin.source) == ("python", "3.10", ".github/workflows/called.yml")


def test_gitlab_with_includes_extends_references_and_rules(tmp_path):
    files = {
        GITLAB: """
            include: [local: /ci/*.yml, template: Security/SAST.gitlab-ci.yml]
            variables: {A: one, B: {value: $A-two}}
            default: {image: "node:20-alpine", before_script: [cd web]}
            .quiet: &quiet {variables: {C: three}}
            test:
              extends: .base
              <<: *quiet
              script: [!reference [.base, script], second]
            main only: {script: never, only: [main]}
            by hand: {script: never, when: manual}
            tags: {script: never, rules: [if: $CI_COMMIT_TAG =~ /^v/]}
            not here: {script: never, except: [branches, merge_requests]}
        """,
        "ci/base.yml": """
            .base:
              variables: {A: uno}
              script: [first]
              rules:
                - {if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH, when: never}
                - if: $CI_PIPELINE_SOURCE == "merge_request_event"
        """,
    }
    env = {"A": "uno", "B": "uno-two", "C": "three"}
    assert commands(tmp_path, files) == [("web", "first", env), ("web", "second", env)]
    assert [(pin.tool, pin.version) for pin in pinned_toolchains(tmp_path)] == [("node", "20")]
    assert "Security/SAST" in pull_request_jobs(tmp_path).problems[0]


def multiplied(first, level):
    return "\n".join(
        [first, *(level.replace("N", str(n + 1)).replace("M", str(n)) for n in range(10))]
    )


@pytest.mark.parametrize(
    "name, text, cause",
    [
        (WORKFLOW, "on: [pull_request\njobs: {", "not valid YAML at line 2"),
        (WORKFLOW, multiplied("a0: &a0 [x]", "aN: &aN [" + "*aM, " * 9 + "]"), "its aliases"),
        (WORKFLOW, "a: &a [*a]", "holds itself"),
        (WORKFLOW, "#" * 300_000, "larger than 250 kB"),
        (WORKFLOW, f"on: push\njobs: {{a: {{uses: ./{WORKFLOW}}}}}", "calls itself"),
        (GITLAB, f"include: {GITLAB}", "includes itself"),
        (GITLAB, "include: ../outside.yml", "no file of the repository"),
        (GITLAB, "a: {extends: b}\nb: {extends: a}", "extends itself"),
        (GITLAB, "a: {script: !reference [a, script]}", "leads to itself"),
        (GITLAB, multiplied("j0: {}", "jN: {extends: [" + "jM, " * 9 + "]}"), "more than 200,000"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_named_and_the_manifests_stand_in(tmp_path, name, text, cause):
    found = detect(write_files(tmp_path, {name: text, "Cargo.toml": ""}))
    [warning] = found.warnings
    assert warning.startswith(name) and cause in warning
    assert texts(found.checks) == ["cargo test"]


def test_blocks_quotes_and_here_documents_stay_whole():
    whole = ["if a; then\n b && c\nfi", "echo 'a; b'", "cat > f <<E\nx; y\nE", "[ -f a ] && b"]
    assert statements("\n".join([*whole, "a && b; c"])) == [*whole, "a", "b", "c"]


PIECES = [*"'\"()[]{}$\\;&|#=.!\n ", "${{", "}}", "if", "fi", "<<E", "cd ", "npm test", "a", "0"]


@seed(1)
@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_cut_and_filled_without_an_error(text):
    assert all(statement.strip() for statement in statements(text))
    assert "${{" in text or filled_text(text, CONTEXT) == text
    assert may_hold(text, CONTEXT) in (True, False)
