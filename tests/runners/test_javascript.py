import pytest

from support.recorded import TinyProject
from support.tools import npm_file, npm_program, system_program

pytestmark = pytest.mark.scenario

TESTS = """
const assert = require("node:assert");
describe("dates", () => {
  it("reads (utc)", () => {});
  it("twice", () => {});
  it("twice", () => { assert.strictEqual(1 + 1, 3); });
  it.skip("later", () => {});
  it("missing", () => { triple(1); });
  it("crashes", () => { null.x; });
});
"""
BROKEN = 'require("fs").writeFileSync("imported", ""); require("./gone");'
FILE = "web/dates.test.js"
PASSING = f"{FILE}::dates::reads (utc)"
LOADED = {
    PASSING: "passed",
    f"{FILE}::dates::twice": "passed",
    f"{FILE}::dates::twice #2": "assertion",
    f"{FILE}::dates::later": "skipped",
    f"{FILE}::dates::missing": "missing name",
    f"{FILE}::dates::crashes": "crash",
}
UNLOADED = {"web/broken.test.js": "missing name", "web/syntax.test.js": "build"}
RUNNERS = {
    "jest": ("jest --bail --no-cache --transform={} --json --outputFile=own.txt", ""),
    "vitest": ("vitest run --globals --bail=1 --pool=threads", ""),
    "node": (
        "node --test --test-reporter=tap > own.txt",
        'const { describe, it } = require("node:test");',
    ),
    "bun": ("bun test --reporter=junit --reporter-outfile=own.txt", ""),
    "mocha": ("mocha '*.test.js' --reporter xunit --reporter-option output=own.txt", ""),
}
VITEST_CONFIG = "export default {test: {reporters: ['dot', ['junit', {outputFile: 'own.txt'}]]}}"


def project_for(runner, folder):
    program = system_program("node") if runner == "node" else npm_program(runner)
    files = {
        FILE: RUNNERS[runner][1] + TESTS,
        "web/broken.test.js": BROKEN,
        "web/syntax.test.js": "let (",
        "web/package.json": "{}",
        "web/vitest.config.mjs": VITEST_CONFIG,
    }
    return TinyProject(folder, files, [program], DO_NOT_TRACK="1")


@pytest.mark.parametrize("runner", ["jest", "vitest", "node", "bun"])
def test_every_test_has_one_result_and_the_users_report_is_still_written(tmp_path, runner):
    project = project_for(runner, tmp_path)
    run = project.run(f"cd web && NODE_OPTIONS=--no-warnings {RUNNERS[runner][0]}")
    assert (run.status, run.outcomes) == (1, LOADED | UNLOADED), run.output
    assert "reads (utc)" in (project.root / "web/own.txt").read_text()
    message = run.cases[f"{FILE}::dates::twice #2"].message
    assert "strict" in message.splitlines()[0] and "dates.test.js:" in message
    assert "\x1b" not in message and str(tmp_path) not in message
    assert all(case.selectable for case in run.cases.values())


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_selection_loads_no_other_file_and_an_empty_one_passes(tmp_path, runner):
    project = project_for(runner, tmp_path)
    project.write({"other/package.json": "{}", "other/a.test.js": BROKEN})
    command = "bun test" if runner == "bun" else RUNNERS[runner][0]
    run = project.run(f"cd other && {command} && cd ../web && {command}", only=[PASSING])
    by_name = runner in ("jest", "vitest")
    whole_file = {id: outcome for id, outcome in LOADED.items() if outcome != "skipped"}
    assert run.outcomes == ({PASSING: "passed"} if by_name else whole_file), run.output
    assert not list(project.root.glob("*/imported"))


def test_mocha_stops_at_a_file_that_does_not_load(tmp_path):
    run = project_for("mocha", tmp_path).run(f"mocha web/broken.test.js; mocha {FILE}")
    assert run.outcomes == LOADED | {"web/broken.test.js": "missing name"}


def test_vitest_through_npm_with_a_failing_hook_a_retry_and_a_reporter_of_its_own(tmp_path):
    tests = """
        import { beforeAll, describe, expect, it } from "vitest";
        let tries = 0;
        it("settles", { retry: 1 }, () => expect(++tries).toBe(2));
        it.fails("known", () => expect(1).toBe(2));
        describe("db", () => {
          beforeAll(() => { throw new Error("down"); });
          it("reads", () => {});
        });
    """
    files = {
        "a.test.ts": tests,
        "package.json": '{"scripts": {"test": "vitest run --reporter=./own.mjs"}}',
        "own.mjs": "export default class { onTestRunEnd() { console.log('own words') } }",
    }
    project = TinyProject(tmp_path, files, npm_config_update_notifier="false")
    (project.root / "node_modules/.bin").mkdir(parents=True)
    (project.root / "node_modules/vitest").symlink_to(npm_file("vitest"))
    (project.root / "node_modules/.bin/vitest").symlink_to("../vitest/vitest.mjs")
    run = project.run("npm test")
    assert "own words" in run.output
    assert run.outcomes == {
        "a.test.ts::settles": "passed",
        "a.test.ts::known": "skipped",
        "a.test.ts::db::reads": "crash",
    }


def test_a_node_runner_that_a_test_starts_is_neither_recorded_nor_narrowed(tmp_path):
    outer = """
        import assert from "node:assert";
        import { spawnSync } from "node:child_process";
        import test from "node:test";
        test("outer", async (t) => {
          const { NODE_TEST_CONTEXT, ...env } = process.env;
          const { status } = spawnSync("node", ["--test", "inner.cjs"], { env });
          await t.test("part", () => assert.equal(status, 1));
        });
    """
    inner = 'require("node:test")("inner", () => { throw new Error() })'
    project = TinyProject(tmp_path, {"a.test.mjs": outer, "inner.cjs": inner})
    expected = {"a.test.mjs::outer": "passed", "a.test.mjs::outer::part": "passed"}
    assert project.run("node --test", only=["a.test.mjs::outer"]).outcomes == expected
    assert project.run("node a.test.mjs").outcomes == expected
