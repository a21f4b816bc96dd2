import pytest

from orchestrator.adapters.syntax.definitions import definition_of, own_name, without_parameters

FILES = {
    "docs.rs": "//! ```\n//! g();\n//! ```\nimpl A {\n/// ```\n/// f();\n/// ```\nfn f() {}\n}\n",
    "docs.py": '""">>> g()"""\nclass A:\n  def f():\n    """So.\n    >>> f()\n    1\n    """\n',
    "a.py": """
@mark("é")
def test_a(): 1
class A:
    def test_a(self): 2
class B(A):
    async def test_a(self): 3
    def test_b(self): 4
""",
    "a.ts": """
describe("A", () => {
  it("works", () => 1);
  it("works", () => 2);
  test.each([1])("adds %i to $b", () => 3);
  it('isn\\'t a::b [c] #4', () => 4);
});
describe.each([1])("B %s", () => { it.skip("works", () => 5); it(`has ${a}`, () => 6) });
test.todo("later");
""",
    "a_test.go": 'package a\nfunc TestA(t *T) { t.Run("b", func(t *T) {}) }\n',
    "a.rs": "mod a { #[test] fn t() {} }\nmod b {\n// So.\n#[test]\n#[ignore]\nfn t() {} }\n",
    "a.rb": 'describe A do\n it "works" do 1 end\nend\ndescribe B do\n it("works") { 2 }\nend\n',
    "a.php": "<?php class ATest { #[Test] function testA() {} }\nit('works', fn () => 1);",
    "A.java": "class A { @Test void a(int b) {} }",
    "broken.py": "def test_a(:",
}


@pytest.mark.parametrize(
    ("path", "name", "source"),
    [
        ("a.py", "test_a", '@mark("é")\ndef test_a(): 1'),
        ("a.py", "A::test_a[b::c[1]]", "def test_a(self): 2"),
        ("a.py", "tests.a.B::test_a", "async def test_a(self): 3"),
        ("a.py", "Inherits::test_b", "def test_b(self): 4"),
        ("a.py", "test_c", None),
        ("a.py", "", None),
        ("a.ts", "A::works", 'it("works", () => 1)'),
        ("a.ts", "A::works #2", 'it("works", () => 2)'),
        ("a.ts", "A::adds 1 to 2", 'test.each([1])("adds %i to $b", () => 3)'),
        ("a.ts", "A::isn't a::b [c] #4", "it('isn\\'t a::b [c] #4', () => 4)"),
        ("a.ts", "B 1::works", 'it.skip("works", () => 5)'),
        ("a.ts", "B 1::has 2", "it(`has ${a}`, () => 6)"),
        ("a.ts", "later", 'test.todo("later")'),
        ("a.ts", "A", None),
        ("a.rs", "lib::b::t", "#[test]\n#[ignore]\nfn t() {}"),
        ("a_test.go", "TestA::a_row", 'func TestA(t *T) { t.Run("b", func(t *T) {}) }'),
        ("docs.rs", "doc A<T>::f #2", "```\n/// f();\n/// ```\n"),
        ("docs.rs", "doc of the crate", "```\n//! g();\n//! ```\n"),
        ("docs.py", "docs.A.f", ">>> f()\n1\n"),
        ("docs.py", "docs", ">>> g()\n"),
        ("a.rb", "A::works", 'it "works" do 1 end'),
        ("a.rb", "B::works", 'it("works") { 2 }'),
        ("a.php", "App\\ATest::testA with data set #0", "#[Test] function testA() {}"),
        ("a.php", "works", "it('works', fn () => 1)"),
        ("A.java", "a.A::a(int)[1]", "@Test void a(int b) {}"),
        ("broken.py", "test_a", None),
    ],
)
def test_the_source_of_a_test(path, name, source):
    assert definition_of(path, FILES[path], name) == source


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("A::test_a[b::c]", "test_a"),
        ("TestA::b_c", "b_c"),
        ("A::reads a/b #2", "reads a/b"),
        ("A::reads a[0]", "reads a[0]"),
        ("A::testA with data set #0", "testA"),
        ("", ""),
    ],
)
def test_a_tests_own_name(name, own):
    assert own_name(name) == own


def test_an_id_loses_only_its_parameters():
    assert without_parameters("Tests/test_a.py::test_a[1]") == "Tests/test_a.py::test_a"
