import re
import tempfile
from pathlib import Path

import pytest

from support.recorded import TinyProject
from support.tools import tool_program

pytestmark = pytest.mark.scenario

FILES = {
    "api/go.mod": "module example.test/api\ngo 1.20\n",
    "api/dates/dates_test.go": """
        package dates
        import "testing"
        func TestPasses(t *testing.T) { t.Parallel(); print("no end of line") }
        func TestParts(t *testing.T) {
            t.Run("same", func(t *testing.T) {})
            t.Run("same", func(t *testing.T) { t.Errorf("got %d, want 2", 1) })
        }
    """,
    "api/dates/later_test.go": """
        package dates
        import "testing"
        func TestLater(t *testing.T) { t.Skip() }
    """,
    "api/crash/a_test.go": """
        package crash
        import "testing"
        func TestCrashes(t *testing.T) { var m map[int]int; m[0] = 1 }
    """,
    "api/broken/a_test.go": """
        package broken
        import "testing"
        func TestNew(t *testing.T) { Triple(1) }
    """,
}
PASSING = "api/dates/dates_test.go::TestPasses"
DATES = {
    PASSING: "passed",
    "api/dates/dates_test.go::TestParts": "assertion",
    "api/dates/dates_test.go::TestParts::same": "passed",
    "api/dates/dates_test.go::TestParts::same#01": "assertion",
    "api/dates/later_test.go::TestLater": "skipped",
}
OTHERS = {"api/crash/a_test.go::TestCrashes": "crash", "api/broken/a_test.go": "missing name"}


@pytest.fixture
def project(tmp_path):
    # The tests share a cache, since building Go's standard library is most of their work.
    cache = str(Path(tempfile.gettempdir(), "compound-tests-go-cache"))
    settings = {"GOCACHE": cache, "GOPROXY": "off", "CGO_ENABLED": "0", "GOFLAGS": "-vet=off"}
    return TinyProject(tmp_path, FILES, [tool_program("go", "go")], **settings)


@pytest.mark.parametrize("options", ["", "-json"])
def test_every_test_has_one_result(project, options):
    run = project.run(f"cd api && go test {options} ./...")
    assert (run.status, run.outcomes) == (1, DATES | OTHERS), run.output
    message = run.cases["api/dates/dates_test.go::TestParts::same#01"].message
    assert message.startswith("dates_test.go:6: got 1, want 2")


def test_the_output_is_not_verbose(project):
    run = project.run("go -C api test -failfast ./dates")
    assert run.outcomes == DATES
    assert "got 1, want 2" in run.output
    assert not re.search(r"=== RUN|^ *--- (PASS|SKIP)", run.output, re.MULTILINE)


def test_a_selection_runs_nothing_else(project):
    run = project.run("cd api && go test ./crash && go test ./dates", only=[PASSING])
    assert (run.status, run.outcomes) == (0, {PASSING: "passed"})


def test_other_commands_end_as_they_would(project):
    line = "cd api; go build ./dates; echo $?; go vet ./broken; echo $?; go env GOFLAGS"
    run = project.run(line)
    assert (run.output, run.cases) == (project.run_plainly(line).stdout, {})
