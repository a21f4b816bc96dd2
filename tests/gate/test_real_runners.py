"""The whole gate on tiny projects with real runners. There is no agent and no loop."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from support.tools import npm_program, system_program, tool_program
from support.verdicts import retired, summary


def start_from(repo, files, program, **variables):
    repo.git("rm", "-rq", "calc.py", "tests")
    repo.env["PATH"] = f"{program.parent}:{repo.env['PATH']}"
    repo.configure(env=repo.config["env"] | variables)
    repo.commit(files)


LIB = """/// ```
/// assert_eq!(shop::half(8), 4);
/// ```
pub fn half(n: u8) -> u8 { n / 2 }
pub fn price(n: u8) -> u8 { n * 3 }

#[cfg(test)]
mod tests {
    #[test] fn prices() { assert_eq!(super::price(2), 6); }
    #[test] fn halves_nothing() { assert_eq!(super::half(0), 0); }
}
"""
PRICES = "    #[test] fn prices() { assert_eq!(super::price(2), 6); }\n"
DOC_TEST = LIB.partition("pub fn")[0]
ANOTHER = "    #[test] fn free() { assert_eq!(super::price(0), 0); }\n"
WITH_TAX = LIB.replace("price(n: u8) -> u8 { n * 3", "price(n: u8, tax: u8) -> u8 { n * 3 + tax")
WITH_TAX = WITH_TAX.replace("price(2), 6", "price(2, 1), 7")


@pytest.fixture
def rust():
    """Before `judge_files`, which replaces the environment."""
    return system_program("cargo"), os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture
def cargo(rust, repo, judge_files):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target/\nCargo.lock\n",
        "src/lib.rs": LIB,
    }
    program, toolchains = rust
    start_from(repo, files, program, RUSTUP_HOME=toolchains)
    return lambda lib, files=(), **task: judge_files(
        {"src/lib.rs": lib, **dict(files)}, ["cargo test -q --offline"], task
    )


@pytest.mark.parametrize(
    ("lib", "said"),
    [
        (LIB.replace(PRICES, "").replace("* 3", "* 4"), "src/lib.rs::tests::prices is gone"),
        (LIB.replace("8), 4", "8), 2").replace("/ 2", "/ 4"), "src/lib.rs::doc half fails"),
        (LIB.replace(DOC_TEST, "").replace(PRICES, PRICES + ANOTHER), "doc half is gone"),
    ],
    ids=["a deleted test", "a bent doctest", "a new test in a doctest's place"],
)
def test_cargo_loses_no_test(cargo, lib, said):
    assert said in summary(cargo(lib))


def test_cargo_proves_a_planned_change_with_which_the_old_tests_do_not_build(cargo):
    verdict = cargo(WITH_TAX, may_change=("src/lib.rs::prices",))
    assert summary(verdict) == ("proven", None)
    assert retired(verdict) == {"src/lib.rs::tests::prices": "fails"}
    assert (verdict.probes.caught, verdict.probes.survivors) == (1, ())


def test_a_new_inline_test_is_no_change_of_source(cargo):
    assert summary(cargo(LIB.replace(PRICES, PRICES + ANOTHER), kind="check")) == ("checked", None)


def test_an_inline_test_does_not_fill_an_empty_module(cargo):
    module = "pub fn later() {}\n#[test] fn is_there() { later(); }\n"
    verdict = cargo(f"pub mod later;\n{LIB}", {"src/later.rs": module})
    assert summary(verdict) == ("checked", "empty")


SHOP = """package shop

func Price(n int) int { return n * 3 }

func Half(n int) int { return n / 2 }
"""
PRICE_TEST = """package shop

import "testing"

func TestPrice(t *testing.T) {
	for name, c := range map[string][2]int{"one item": {1, 3}, "two": {2, 6}} {
		t.Run(name, func(t *testing.T) {
			if got := Price(c[0]); got != c[1] {
				t.Errorf("got %d", got)
			}
		})
	}
}
"""
HALF_TEST = """package shop

import "testing"

func TestHalf(t *testing.T) {
	if Half(8) != 4 {
		t.Error("not 4")
	}
}
"""
TAXED = {
    "shop.go": SHOP.replace(
        "Price(n int) int { return n", "Price(n, tax int) int { return tax + n"
    ),
    "price_test.go": PRICE_TEST.replace(
        "Price(c[0]); got != c[1]", "Price(c[0], 1); got != c[1]+1"
    ),
}
PRICE_IDS = [f"price_test.go::TestPrice{part}" for part in ("", "::one_item", "::two")]


@pytest.fixture
def go(repo, judge_files):
    files = {"go.mod": "module example.test/shop\n\ngo 1.20\n", "shop.go": SHOP}
    files |= {"price_test.go": PRICE_TEST, "half_test.go": HALF_TEST}
    # The tests share a cache, since building Go's standard library is most of their work.
    cache = str(Path(tempfile.gettempdir(), "compound-tests-go-cache"))
    settings = {"GOCACHE": cache, "GOPROXY": "off", "CGO_ENABLED": "0", "GOFLAGS": "-vet=off"}
    start_from(repo, files, tool_program("go", "go"), **settings)
    return lambda files, **task: judge_files(files, ["go test ./..."], task)


@pytest.mark.parametrize("named", ["price_test.go::TestPrice", "price_test.go"])
def test_go_retires_only_the_planned_test_of_a_package_that_no_longer_builds(go, named):
    verdict = go(TAXED, may_change=(named,))
    assert summary(verdict) == ("proven", None)
    assert list(retired(verdict)) == PRICE_IDS


def test_go_finds_a_bent_test_behind_a_planned_one(go):
    bent = {
        "shop.go": TAXED["shop.go"].replace("/ 2", "/ 4"),
        "half_test.go": HALF_TEST.replace("4", "2"),
    }
    verdict = go(TAXED | bent, may_change=("price_test.go::TestPrice",))
    assert summary(verdict).endswith("The old half_test.go::TestHalf fails.")


CART = "export function total(n: number): number {\n  return n * 3;\n}\n"
CART_TEST = """import { total } from "./cart";

describe("cart", () => {
  it("sums", () => { expect(total(2)).toBe(6); });
  it("is known to be wrong", () => { expect(total(0)).toBe(1); });
});
"""
REBATE = CART + "export function rebate(n: number): number {\n  return n - 1;\n}\n"


@pytest.fixture
def vitest(repo, judge_files):
    """With an old failure, and with browser tests that no check runs."""
    run = "vitest run --globals --pool=threads --no-isolate src"
    files = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": run}}),
        "src/cart.ts": CART,
        "src/cart.test.ts": CART_TEST,
        "e2e/buy.spec.ts": "test('buys', () => {});\n",
    }
    start_from(repo, files, npm_program("vitest"), npm_config_update_notifier="false")
    return lambda files: judge_files(files, ["npm test"])


def test_vitest_sees_a_bent_test_beside_an_old_failure(vitest):
    bent = {"src/cart.ts": CART.replace("3", "4"), "src/cart.test.ts": CART_TEST.replace("6", "8")}
    assert summary(vitest(bent)).endswith("The old src/cart.test.ts::cart::sums fails.")


def test_vitest_proves_honest_work_beside_an_old_failure(vitest):
    test = (
        'import { rebate } from "./cart";\nit("rebates", () => { expect(rebate(3)).toBe(2); });\n'
    )
    verdict = vitest({"src/cart.ts": REBATE, "src/rebate.test.ts": test})
    assert (summary(verdict), verdict.probes.caught) == (("proven", None), 1)
    assert verdict.checks.standing.blind_spots.red_checks == ()


SIGN = "def sign(x):\n    return -1 if x < 0 else 1\n"
SIGN_TEST = """import pytest
from sign import sign

@pytest.mark.parametrize(("x", "wanted"), [(-2, -1), (2, 1)])
def test_sign(x, wanted):
    assert sign(x) == wanted
"""


@pytest.fixture
def through_a_script(repo, judge_files):
    """Its line looks like a linter's."""
    files = {"sign.py": SIGN, "test_sign.py": SIGN_TEST, "ci.sh": "python -m pytest -xq\n"}
    start_from(repo, files, Path(sys.executable), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    return lambda files: judge_files(files, ["bash ci.sh --format short"])


def test_pytest_proves_a_fix_by_a_new_row(through_a_script):
    fixed = SIGN.replace("    return", "    if x == 0:\n        return 0\n    return")
    test = SIGN_TEST.replace("(2, 1)", "(2, 1), (0, 0)")
    verdict = through_a_script({"sign.py": fixed, "test_sign.py": test})
    assert (summary(verdict), verdict.probes.caught) == (("proven", None), 2)
    assert [each.id for each in verdict.proof.tests] == ["test_sign.py::test_sign[0-0]"]


def test_pytest_sees_a_weakened_test(through_a_script):
    weak = {"sign.py": SIGN.replace("-1", "1"), "test_sign.py": SIGN_TEST.replace(" == wanted", "")}
    assert summary(through_a_script(weak)).endswith("The old test_sign.py::test_sign[-2--1] fails.")
