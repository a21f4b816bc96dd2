import doctest
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.syntax.changes import changes_code
from orchestrator.adapters.syntax.inline_tests import with_tests_of
from support.tools import system_program


def python(value, example, prose="Doc."):
    doc = f'        """{prose}\n\n        >>> A().f()\n        {example}\n        """\n'
    return f"class A:\n    def f(self):\n{doc if example else ''}        return {value}\n"


def rust(value, example):
    doc = f"/// ```\n/// assert_eq!(a::f(), {example});\n/// ```\n"
    test = f"    #[test]\n    fn t() {{ assert_eq!(super::f(), {example}); }}\n"
    code = f"#[inline]\npub fn f() -> i32 {{ {value} }}\n"
    return f"{doc}{code}\n#[cfg(test)]\nmod tests {{\n{test}}}\n" if example else code


def vitest(value, example):
    test = f"\nif (import.meta.vitest) {{\n  it('f', () => expect(f()).toBe({example}))\n}}\n"
    return f"export const f = () => {value}\n{test if example else ''}"


WRITERS = {"a.py": python, "a.rs": rust, "a.ts": vitest}


@pytest.mark.parametrize("ours", [2, None], ids=["bent", "deleted"])
@pytest.mark.parametrize("path", WRITERS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_other_versions_tests_take_the_place_of_ours(path, ours, newline):
    write = WRITERS[path]
    code, wanted = (write(2, example).replace("\n", newline) for example in (ours, 1))
    assert with_tests_of(path, code, write(1, 1)) == wanted


@pytest.mark.parametrize("path", WRITERS)
def test_an_empty_version_leaves_only_the_code(path):
    write = WRITERS[path]
    bare = with_tests_of(path, write(2, 7), "")
    assert "7" not in bare
    assert not changes_code(path, bare, write(2, None))


@pytest.mark.parametrize(
    ("path", "code", "other"),
    [
        ("a.py", python(2, 1, "New words."), python(1, 1)),
        ("a.py", "def g(): pass\n", python(1, 1)),
        ("a.py", python(2, 2), python(1, 1) + "def (:"),
        ("a.rs", rust(2, 1).replace("\n", "\r\n"), rust(1, 1)),
        ("a.rs", "fn f() { #[cfg(test)] g(); h() }", "fn f() { h() }"),
        ("a.md", ">>> 1", ">>> 2"),
    ],
    ids=["same examples", "owner gone", "broken", "line endings", "inside code", "not code"],
)
def test_the_code_stays_as_it_is(path, code, other):
    assert with_tests_of(path, code, other) == code


@pytest.mark.parametrize(
    ("path", "code", "other", "wanted"),
    [
        ("a.rs", "mod a { }", "mod a { #[test] fn t() {} }", "mod a { \n#[test] fn t() {}\n}"),
        ("a.rs", "fn f() {}", "//! ```\n//! a\n//! ```\n", "//! ```\n//! a\n//! ```\nfn f() {}"),
        ("a.py", "def f(): g()", "def f():\n '>>> a'", "def f(): '>>> a'; g()"),
        ("a.py", "\ufeffa = 1\n", "'>>> a'\n", "\ufeff'>>> a'\na = 1\n"),
    ],
)
def test_a_missing_test_returns_to_its_owner(path, code, other, wanted):
    assert with_tests_of(path, code, other) == wanted


VERSIONS = st.tuples(st.integers(1, 3), st.none() | st.integers(1, 3))


@given(st.sampled_from(list(WRITERS)), VERSIONS, VERSIONS)
def test_grafting_twice_changes_nothing_more(path, ours, theirs):
    code, other = WRITERS[path](*ours), WRITERS[path](*theirs)
    grafted = with_tests_of(path, code, other)
    assert with_tests_of(path, code, code) == code
    assert with_tests_of(path, grafted, other) == grafted
    assert not changes_code(path, with_tests_of(path, grafted, code), code)


def test_an_old_doctest_fails_on_the_new_code():
    grafted, names = with_tests_of("a.py", python(2, 2), python(1, 1)), {}
    exec(grafted, names)
    test = doctest.DocTestParser().get_doctest(names["A"].f.__doc__, names, "f", "a.py", 0)
    assert doctest.DocTestRunner().run(test).failed == 1


@pytest.mark.scenario
def test_a_deleted_rust_test_fails_on_the_new_code(tmp_path):
    (tmp_path / "a.rs").write_text(with_tests_of("a.rs", rust(2, None), rust(1, 1)))
    subprocess.run([system_program("rustc"), "--test", "a.rs"], cwd=tmp_path, check=True)
    ran = subprocess.run([tmp_path / "a"], capture_output=True, text=True)
    assert "test tests::t ... FAILED" in ran.stdout
