"""The gate sees each test through Turborepo, which filters variables and caches tasks."""

import json

from support.tools import npm_program, system_program
from support.verdicts import summary

ADD = "exports.add = (a, b) => a + b;\n"


def case(call, result):
    check = f'require("node:assert").equal(require("./calc.js").{call}, {result})'
    return f'require("node:test")("{call}", () => {check});\n'


def test_a_task_is_proven_and_an_untouched_package_loses_no_test(repo, judge_files):
    system_program("npm")
    root = {"name": "shop", "packageManager": "npm@10.0.0", "workspaces": ["cart", "till"]}
    files = {"package.json": json.dumps(root), "turbo.json": '{"tasks": {"test": {}}}'}
    for name in root["workspaces"]:
        package = json.dumps({"name": name, "scripts": {"test": "node --test"}})
        files |= {f"{name}/package.json": package, f"{name}/calc.js": ADD}
        files[f"{name}/add.test.js"] = case("add(1, 2)", 3)
    repo.git("rm", "-rq", "tests")
    quiet = {"DO_NOT_TRACK": "1", "npm_config_update_notifier": "false"}
    repo.configure(setupCommands=[], env=quiet)
    repo.commit(files | {".gitignore": ".turbo/\n"})
    work = {
        "cart/calc.js": f"{ADD}exports.double = (x) => 2 * x;\n",
        "cart/double.test.js": case("double(4)", 8),
    }
    verdict = judge_files(work, [f'{npm_program("turbo")} run test --cache-dir="$TMPDIR/turbo"'])
    assert summary(verdict) == ("proven", None)
    assert "till/add.test.js::add(1, 2)" in verdict.checks.standing.tests
