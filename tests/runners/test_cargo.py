import os
from pathlib import Path

import pytest

from support.recorded import TinyProject
from support.tools import system_program

pytestmark = pytest.mark.scenario

FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"',
    "shop/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"',
    "shop/src/lib.rs": """
        mod dates;
        /// ```
        /// assert_eq!(shop::double(2), 5);
        /// ```
        /// ```ignore
        /// later
        /// ```
        pub fn double(n: u8) -> u8 { n * 2 }
    """,
    "shop/src/dates.rs": """
        #[cfg(test)]
        mod tests {
            #[test] fn passes() {}
            #[test] fn fails() { println!("test fake ... ok"); assert_eq!(crate::double(1), 3); }
            #[test] fn crashes() { "x".parse::<u8>().unwrap(); }
            #[test] #[ignore = "slow"] fn later() {}
        }
    """,
    "shop/tests/cart.rs": "#[test] #[should_panic] fn refuses() { panic!() }",
}
PASSING = "shop/src/dates.rs::tests::passes"


@pytest.fixture
def project(tmp_path):
    toolchains = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return TinyProject(tmp_path, FILES, [system_program("cargo")], RUSTUP_HOME=toolchains)


def test_every_test_has_one_result_and_can_be_selected(project):
    run = project.run("cd shop && cargo test -q --offline")
    assert run.status == 101
    assert run.outcomes == {
        PASSING: "passed",
        "shop/src/dates.rs::tests::fails": "assertion",
        "shop/src/dates.rs::tests::crashes": "crash",
        "shop/src/dates.rs::tests::later": "skipped",
        "shop/tests/cart.rs::refuses": "passed",
        "shop/src/lib.rs::doc double": "assertion",
        "shop/src/lib.rs::doc double #2": "skipped",
    }, run.output
    message = run.cases["shop/src/dates.rs::tests::fails"].message
    assert message.startswith("assertion `left == right` failed")
    assert message.endswith("shop/src/dates.rs:4")

    run = project.run("cargo test --offline -- --test-threads=1", only=[PASSING])
    assert (run.status, run.outcomes) == (0, {PASSING: "passed"})
    run = project.run("cargo test --offline", only=["shop/src/lib.rs::doc double"])
    assert run.outcomes == {"shop/src/lib.rs::doc double": "assertion"}
    run = project.run("cargo test --offline", only=["test_a.py::test_a"])
    assert (run.status, run.outcomes) == (0, {})


def test_a_file_that_does_not_compile_fails_the_selected_files_too(project):
    project.write({"shop/tests/cart.rs": "#[test] fn new() { shop::triple(1); }"})
    run = project.run("cargo test --offline", only=[PASSING])
    assert run.outcomes == dict.fromkeys(
        ["shop/tests/cart.rs", "shop/src/dates.rs"], "missing name"
    )
