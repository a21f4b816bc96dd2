import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.syntax.faults import Fault, faults_in
from orchestrator.adapters.syntax.parsing import parse

FUNCTIONS = {
    "py": "def f(a):\n    @\n",
    "js": "function f(a) {\n  @\n}\n",
    "ts": "function f(a: string): number {\n  @\n}\n",
    "tsx": "const F = (a: string) => {\n  @\n};\n",
    "go": "package a\nfunc f(a int) (T, error) {\n\t@\n}\n",
    "rs": "fn f(a: i32) -> Result<i32, E> {\n    @\n}\n",
    "rb": "def f(a)\n  @\nend\n",
    "php": "<?php\nfunction f($a): int {\n  @\n}\n",
    "java": "class A { boolean f(int a) {\n  @\n} }\n",
    "kt": "fun f(a: Int) {\n  @\n}\n",
    "cs": "class A { int F(int a) {\n  @\n} }\n",
    "c": "int f(int a) {\n  @\n}\n",
    "swift": "func f(a: Int) {\n  @\n}\n",
}


def faulty_lines(suffix, body, blank=False, old="", whole=False):
    frame = "@" if whole else FUNCTIONS[suffix]
    path, new = f"a.{suffix}", frame.replace("@", body)
    assert parse(path, new)
    faults = faults_in(path, frame.replace("@", old), new, blank)
    assert all(parse(path, fault.text) for fault in faults)
    return [fault.after for fault in faults]


@pytest.mark.parametrize(
    ("suffix", "line", "faulty"),
    [
        ("py", "if a < 1: g()", "if not (a < 1): g()"),
        ("py", "if not a: g()", "if a: g()"),
        ("py", "while a: g()", "while False and (a): g()"),
        ("py", "return b if a else c", "return b if not (a) else c"),
        ("py", "return [b for b in a if b]", "return [b for b in a if not (b)]"),
        ("py", "return a is not None", "return a is None"),
        ("py", "return a not in b", "return a in b"),
        ("py", "return a or b", "return a and b"),
        ("py", "return a * b", "return a / b"),
        ("py", "return g(a, strict=True)", "return g(a, strict=False)"),
        ("py", "return a[1:]", "return a[2:]"),
        ("py", "raise ValueError(a + 1)", "pass"),
        ("py", "a.b = c", "pass"),
        ("py", "a.append(b)", "pass"),
        ("js", "if (a) return;", "if (!(a)) return;"),
        ("js", "await g(a);", ";"),
        ("ts", "return a === b;", "return a !== b;"),
        ("ts", "return a ?? b;", "return a && b;"),
        ("ts", "throw new Error('a');", ";"),
        ("tsx", "return <b c={a > 1} />;", "return <b c={a <= 1} />;"),
        ("go", "if b := g(); b { return }", "if b := g(); !(b) { return }"),
        ("go", "a.b = c", "if false { a.b = c }"),
        ("rs", "if a { g() }", "if !(a) { g() }"),
        ("rs", "b.push(a);", "if false { b.push(a); }"),
        ("rs", 'let b = g(a + c).expect("b");', 'let b = g(a - c).expect("b");'),
        ("rs", "let b = true;", "let b = false;"),
        ("rb", "g unless a", "g unless !(a)"),
        ("rb", "raise E, 'a'", "nil"),
        ("rb", "@a = a", "nil"),
        ("php", "$this->g($a);", ";"),
        ("php", "return $a <= $b;", "return $a > $b;"),
        ("php", "return true;", "return false;"),
        ("java", "return a > b ? c : d;", "return !(a > b) ? c : d;"),
        ("java", "this.a = a;", ";"),
        ("kt", "val b = a < c", "val b = a >= c"),
        ("cs", "if (a) { G(); }", "if (!(a)) { G(); }"),
        ("c", "return a + b;", "return a - b;"),
        ("swift", "let b = a == c", "let b = a != c"),
    ],
)
def test_the_fault_for_a_line(suffix, line, faulty):
    assert faulty_lines(suffix, line) == [faulty]


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        ("py", "self.logger.info('a', a + 1)"),
        ("py", "if a > 1: warnings.warn('a', stacklevel=2)"),
        ("py", "print(a + 1, file=sys.stderr)"),
        ("py", "assert a > 1, 'a'"),
        ("py", "'''Doc.'''  # a < 1"),
        ("py", "import a"),
        ("py", "b: Literal[1, 'a'] = t.cast('B', a)"),
        ("py", "message = 'a' if a > 1 else 'b'"),
        ("py", "b = g(a, timeout=5 * 2)"),
        ("py", "time.sleep(1)"),
        ("py", "a.close()"),
        ("py", "raise NotImplementedError"),
        ("py", "if t.TYPE_CHECKING: g(1)"),
        ("py", "if __name__ == '__main__': g(1)"),
        ("py", "if sys.version_info < (3, 9): g(1)"),
        ("py", "b = sys.platform == 'win32'"),
        ("py", "while True: a += b"),
        ("py", "@cache(size=1)\n    def g(new=False): pass"),
        ("ts", "console.error('a', a > 1);"),
        ("ts", "type B = 1 | true | 'a';"),
        ("ts", "const b = require('b');"),
        ("ts", "if (process.platform === 'win32') g(1);"),
        ("go", 'log.Printf("a", a+1)'),
        ("go", 'return nil, fmt.Errorf("a: %w", err)'),
        ("rs", 'eprintln!("a");'),
        ("rs", "debug_assert!(a > 1);"),
        ("rs", "let b = Vec::with_capacity(a * 2);"),
        ("rs", "#[cfg(test)] mod t { fn g() -> bool { a < 1 } }\n;"),
        ("rb", "warn 'a' if a > 1\n  nil"),
        ("php", "error_log('a');"),
        ("java", 'System.err.println("a" + 1);'),
    ],
)
def test_what_no_test_is_expected_to_notice(suffix, line, blank):
    assert faulty_lines(suffix, line, blank) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("g(1)\nh(a < 2)\n", "h(a < 2)\ng(1)\n"),
        ("x = a < 1\n", "with b:\n    x = a < 1\n"),
        ("x = g(a < 1, 'b')\n", 'x = g(\n    a < 1,\n    "b",\n)\n'),
        ("x = g('a+', 1)\n", "x = g('a*', 1)\n"),
        ("X = {'a': 1}\n", "X = {'a': 1, 'b': 2, 'c': True}\n"),
        ("def f():\n    raise E('a')\n", "def f():\n    raise E('b')\n"),
        ("x = g(a, 1)\n", "x = g(b, 1)\n"),
    ],
    ids=["moved", "indented", "formatted", "pattern", "table", "message", "beside the change"],
)
def test_what_did_not_really_change_has_no_fault(old, new):
    assert faulty_lines("py", new, old=old, whole=True) == []


def test_a_changed_default_and_a_shortened_condition_are_changes():
    old, new = "def f(a=True):\n    if a and b: c\n", "def f(a=False):\n    if a: c\n"
    assert faulty_lines("py", new, old=old, whole=True) == ["if not (a): c", "def f(a=True):"]


@pytest.mark.parametrize(
    ("suffix", "line", "blanked"),
    [
        ("py", "return a + 1", "return None"),
        ("py", "return a, b", "return (None, None,)"),
        ("py", "return False", "return True"),
        ("py", "b = g('a')", 'b = g("")'),
        ("js", "const g = (b) => b + 1;", "const g = (b) => null;"),
        ("ts", "return g(a);", "return 0;"),
        ("tsx", "return <b />;", "return null as never;"),
        ("py", "def g() -> list[A]: return a", "def g() -> list[A]: return []"),
        ("py", "def g() -> bool: return a", "def g() -> bool: return False"),
        ("go", "return g(a), nil", "if true { return *new(T), nil }; return g(a), nil"),
        ("rs", "Ok(a + 1)", "Ok(Default::default())"),
        ("rb", "a + 1", "nil"),
        ("rb", "return a if b", "nil"),
        ("php", "return g($a);", "return 0;"),
        ("java", "return g(a);", "return false;"),
    ],
)
def test_a_blank_value_is_preferred(suffix, line, blanked):
    assert faulty_lines(suffix, line, blank=True) == [blanked]


@pytest.mark.parametrize(
    ("suffix", "text", "blanked"),
    [
        ("py", "LIMIT = 500", ["LIMIT = 0"]),
        ("py", "NAMES = {'a': 1}", ["NAMES = {}"]),
        ("py", "WORD = re.compile('a')", ["WORD = None"]),
        ("py", "T = TypeVar('T')\n__version__ = '1.2'\n__all__ = ['T']", []),
        ("ts", "export const names = ['a'] as const;", ["export const names = [] as const;"]),
        ("go", 'package a\nvar Names = []string{"a"}', ["var Names = []string{}"]),
        ("rs", 'const NAME: &str = "a";', ['const NAME: &str = "";']),
        ("php", "<?php\nconst RATE = 1.5;", ["const RATE = 0.0;"]),
    ],
)
def test_a_new_constant_is_blanked(suffix, text, blanked):
    assert faulty_lines(suffix, text, blank=True, whole=True) == blanked


def test_a_file_keeps_its_bom_line_endings_and_letters():
    text = "\ufeffa = 'é😀\udcff'\r\nb = ('é', a < 1, c)[d]\r\nc = a < 1\r\n"
    faulty = text.replace("c = a < 1", "c = a >= 1")
    assert faults_in("a.py", "", text, False) == [
        Fault("a.py", 3, "c = a < 1", "c = a >= 1", faulty)
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.xyz", "a < 1"), ("a.py", "if a < 1"), ("a.js", "(\n" * 3_000 + "1" + ")\n" * 3_000)],
    ids=["unknown", "broken", "deep"],
)
def test_what_cannot_be_read_has_no_faults(path, text):
    assert faults_in(path, "", text, True) == []


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "1", "True", "'é'", "[a]", "a.b", "2.5"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{} + {}", "({} < {})", "({} or {})", "g({}, b={})", "(not {})", "({} if {} else 0)"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(["return {}", "a.b = {}", "g({})", "if {}: raise E", "while {}: a += 1"]),
    EXPRESSIONS,
)


@given(st.lists(STATEMENTS, min_size=1, max_size=5), st.integers(0, 4), st.booleans())
def test_each_fault_compiles_and_alters_one_new_line(statements, kept, blank):
    lines = ["def f(a):", "    pass", *(f"    {statement}" for statement in statements)]
    faults = faults_in("a.py", "\n".join(lines[: kept + 2]), "\n".join(lines), blank)
    assert len({fault.line for fault in faults}) == len(faults)
    for fault in faults:
        compile(fault.text, "a.py", "exec")
        pairs = enumerate(zip(lines, fault.text.split("\n"), strict=True), 1)
        altered = [(number, a.strip(), b.strip()) for number, (a, b) in pairs if a != b]
        assert altered == [(fault.line, fault.before, fault.after)]
        assert fault.line > kept + 2


def test_a_windows_path_in_a_raw_template_is_no_syntax_error():
    assert faulty_lines("ts", r"return a === String.raw`C:\users`;") == [
        r"return a !== String.raw`C:\users`;"
    ]
    assert not parse("a.ts", "const a = `${1 +* 2}`;")
