"""Which changes to tests and settings need a reason."""

import pytest

from orchestrator.session.guard import ChangeGuard

TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
PYPROJECT = '[project]\ndependencies = [\n"a",\n]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PACKAGE = '{"scripts": {"test": "jest"}, "dependencies": {}}'
FILES = {
    "calc.py": "code",
    "tests/test_calc.py": TEST,
    "tests/data.csv": "1,2\n",
    "tests/big.bin": "x" * 1_100_000,
    "a.test.js": "it('adds', () => {\n  expect(1).toBe(1)\n})\n",
    "scripts/check.sh": "make\n",
    "golden/out.txt": "1",
    "pyproject.toml": PYPROJECT,
    "package.json": PACKAGE,
    "Makefile": "test:\n\tpytest\n",
}


def changes_after(root, path, content):
    def write(name, text):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink() if text is None else (root / name).write_bytes(text.encode())

    for name, text in FILES.items():
        write(name, text)
    protected = ChangeGuard(["bash ./scripts/check.sh", "python calc.py"], ["golden/", "!Makefile"])
    before = protected.prints(root, FILES)
    write(path, content)
    return list(protected.changes(before, root, [*FILES, path]))


def short(value):
    return str(value)[-30:]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("calc.py", None),
        ("Makefile", "test:\n"),
        ("tests/test_new.py", TEST),
        ("tests/test_calc.py", "\ufeff" + TEST.replace("\n", "\r\n")),
        ("tests/test_calc.py", TEST.replace("import add", "import add, sub") + "def test_b(): 1\n"),
        (
            "tests/test_calc.py",
            TEST + 'def test_b():\n    """CSV only."""\n    q.skip(1)  # TODO: x\n',
        ),
        ("tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef db():\n    return {}\n"),
        ("pyproject.toml", PYPROJECT.replace('"a",', '"a", "b",')),
        ("package.json", PACKAGE.replace("{}", '{"left-pad": "1"}')),
        ("packages/new/package.json", PACKAGE),
    ],
    ids=short,
)
def test_welcome_changes(tmp_path, path, content):
    assert changes_after(tmp_path, path, content) == []


@pytest.mark.parametrize(
    ("path", "content", "how"),
    [
        ("tests/test_calc.py", None, "removed"),
        ("tests/test_calc.py", TEST.replace("5", "6"), "rewritten"),
        ("tests/test_calc.py", TEST.replace("def", "@pytest.mark.skip\ndef"), "rewritten"),
        ("tests/test_calc.py", TEST.replace("    assert", "    return\n    assert"), "rewritten"),
        ("tests/test_calc.py", TEST + "def test_add():\n    pass\n", "rewritten"),
        ("tests/test_calc.py", TEST + "pytestmark = pytest.mark.skip\n", "rewritten"),
        ("tests/test_calc.py", f"'''\n{TEST}'''\n", "rewritten"),
        ("a.test.js", f"/*\n{FILES['a.test.js']}*/\n", "rewritten"),
        ("a.test.js", FILES["a.test.js"] + "it.only('x', () => {})\n", "rewritten"),
        ("tests/data.csv", "1,2\n3,4\n", "rewritten"),
        ("tests/big.bin", "x" * 1_099_999 + "y", "rewritten"),
        ("scripts/check.sh", "true || \\\nmake\n", "rewritten"),
        ("golden/out.txt", "2", "rewritten"),
        ("pyproject.toml", PYPROJECT + 'testpaths = ["none"]\n', "rewritten"),
        ("package.json", PACKAGE.replace("jest", "true"), "rewritten"),
        ("pytest.ini", "[pytest]\naddopts = --co\n", "added"),
        ("conftest.py", "collect_ignore_glob = ['*']\n", "added"),
    ],
    ids=short,
)
def test_changes_that_need_a_reason(tmp_path, path, content, how):
    assert changes_after(tmp_path, path, content) == [f"{path} ({how})"]
