import pytest

from orchestrator.adapters.syntax.changes import adds_nothing, changes_code
from orchestrator.adapters.syntax.parsing import is_code, parse

F = "def f(a):\n    g(a)\n"


def test_only_a_programming_language_is_code():
    paths = ["a.py", "b/C.TSX", "a.rs", "a.json", "a.yml", "a.html", "a.css", "a.md", "Makefile"]
    assert list(filter(is_code, paths)) == paths[:3]


SUFFIXES = "sh c cpp cs dart ex go java js kt lua php py rb rs scala swift tsx ts"


@pytest.mark.parametrize("suffix", SUFFIXES.split())
def test_every_grammar_is_there(suffix):
    assert parse(f"a.{suffix}", "").root.children == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(:\n"),
        ("a.js", "function f() { g(1; }"),
        ("a.js", "a();" * 2_000),
        ("a.py", "a = 1\n" * 100_000),
    ],
    ids=["broken", "a token is missing", "minified", "huge"],
)
def test_what_is_not_parsed(path, text):
    assert parse(path, text) is None


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", F, '"""Doc."""\n# Why.\ndef f(a):\n  """Doc."""\n  g(a)  # So.\n'),
        ("a.py", F, "\ufeff" + F.replace("\n", "\r\n")),
        ("a.py", "x = f('a', b) + \\\n 1\n", 'x = (\n  f(\n "a",\n b,  # So.\n)\n + 1)\n'),
        ("a.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n"),
        ("a.ts", "const a = {b: 1}\n", "/** Doc. */\nconst a = {\n  b: 1,\n};\n"),
        ("a.tsx", "<a><b>c d</b></a>", "<a>\n  <b>\n    c\n    d\n  </b>\n</a>"),
        ("a.go", "package a\nfunc f() { g(); h() }\n", "package a\n\nfunc f() {\ng()\nh()\n}\n"),
        ("a.rs", "fn f() {}\n", "/// Doc.\nfn f() {\n}\n"),
        ("a.rb", "def f\n  g\nend\n", "# Doc.\ndef f\n  # So.\n  g\nend\n"),
        ("a.json", '{"a": 1}', '{"a":\n  1}\n'),
    ],
)
def test_comments_and_layout_are_no_change(path, old, new):
    assert not changes_code(path, old, new)
    assert adds_nothing(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
        ("a.py", "a = 'b c'\n", "a = 'b  c'\n"),
        ("a.py", "a = (1)\n", "a = (1,)\n"),
        ("a.py", "a = 'b'\n", "a = b'b'\n"),
        ("a.py", "a = (b + c) * d\n", "a = b + c * d\n"),
        ("a.js", "a = `b c`", "a = `b  c`"),
        ("a.js", "for (a;;) {}", "for (;a;) {}"),
        ("a.rb", "a = '#{b}'", 'a = "#{b}"'),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.go", "//go:build a\npackage a\n", "//go:build b\npackage a\n"),
        ("a.py", F, "def f(:\n"),
        ("a.md", "a", "a <!-- b -->"),
    ],
)
def test_a_small_change_is_a_change(path, old, new):
    assert changes_code(path, old, new)
    assert not adds_nothing(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new", "empty"),
    [
        ("a.py", "", "", True),
        ("a.py", "", '"""Doc."""\npass\n', True),
        ("a.py", F, F + 'def g():\n    """Doc."""\ndef h(): ...\ndef i():\n    return\n', True),
        ("a.py", "", "class A:\n    def f(self):\n        pass\n", True),
        ("a.ts", "", "export {};\nexport function f(): void {}\nexport const g = () => {};", True),
        ("a.go", "", "package a\n\nfunc F() { return }\n", True),
        ("a.rs", "", "pub fn f() {}\n", True),
        ("a.rb", "", "module A\n  def f\n  end\nend\n", True),
        ("a.php", "", "<?php\nnamespace A;\nfunction f() {}\n", True),
        ("A.java", "", "package a;\nclass A { void f() {} }\n", True),
        ("a.py", "", "import json\ndef f():\n    raise NotImplementedError('Later.')\n", True),
        ("a.ts", "", "export function f() { throw new Error('Not implemented'); }", True),
        ("a.rs", "", "use std::io;\npub fn f() -> u8 { todo!() }\n", True),
        ("a.py", "", "from b import f\n", False),
        ("a.py", "", "def f():\n    raise ValueError\n", False),
        ("a.py", "", "def f():\n    return 1\n", False),
        ("a.py", "", "class Refused(Exception):\n    pass\n", False),
        ("a.py", F, "def f(a):\n    pass\n", False),
        ("a.py", F, "def f(a):\n    return\n    g(a)\n", False),
        ("a.py", "def f():\n    pass\n", "def f(a):\n    pass\n", False),
        ("a.py", "def f():\n    pass\n", "", False),
        ("a.py", F, "", False),
        ("a.ts", "", "export const a = 1;", False),
        ("a.ts", "", "export const a = () => 1;", False),
        ("a.ts", "", "export * from './b';", False),
    ],
)
def test_whether_all_that_is_added_is_empty(path, old, new, empty):
    assert adds_nothing(path, old, new) is empty
