import pytest

from support.recorded import TinyProject
from support.tools import system_program

pytestmark = pytest.mark.scenario

FILES = {
    "tests/DatesTest.php": """
        <?php
        namespace Shop;
        class DatesTest extends \\PHPUnit\\Framework\\TestCase {
            function testPasses() { $this->assertTrue(true); }
            /** @dataProvider numbers */
            function testSame($n) { $this->assertSame(0, $n); }
            static function numbers() { return ["zero" => [0], "one" => [1]]; }
            function testLater() { $this->markTestSkipped(); }
            function testMissing() { triple(1); }
            function testCrashes() { intdiv(1, 0); }
        }
    """,
    "broken/NewTest.php": "<?php class NewTest extends Gone {}",
    "syntax/BadTest.php": "<?php class (",
}
GROUP = "tests/DatesTest.php::DatesTest"
ALL = {
    f"{GROUP}::testPasses": "passed",
    f'{GROUP}::testSame with data set "zero"': "passed",
    f'{GROUP}::testSame with data set "one"': "assertion",
    f"{GROUP}::testLater": "skipped",
    f"{GROUP}::testMissing": "missing name",
    f"{GROUP}::testCrashes": "crash",
}


@pytest.fixture
def project(tmp_path):
    system_program("phpunit")
    return TinyProject(tmp_path, FILES)


def test_every_test_has_one_result(project):
    run = project.run("phpunit broken; phpunit syntax; phpunit tests")
    unloaded = {"broken/NewTest.php": "missing name", "syntax/BadTest.php": "build"}
    assert (run.status, run.outcomes) == (2, ALL | unloaded), run.output
    message = run.cases[f'{GROUP}::testSame with data set "one"'].message
    assert message.startswith("Failed asserting that 1 is identical to 0.")


@pytest.mark.parametrize("options", ["--log-junit own.xml", "-c settings.xml"])
def test_the_users_report_is_still_written(project, options):
    settings = '<phpunit><logging><junit outputFile="own.xml"/></logging></phpunit>'
    project.write({"settings.xml": settings})
    assert project.run(f"phpunit {options} tests").outcomes == ALL
    assert "testPasses" in (project.root / "own.xml").read_text()


def test_a_selection_runs_nothing_else(project):
    run = project.run("phpunit tests", only=[f"{GROUP}::testPasses"])
    assert (run.status, run.outcomes) == (0, {f"{GROUP}::testPasses": "passed"})


def test_the_users_prepended_file_still_runs(project):
    project.write({"ini/own.ini": "auto_prepend_file=first.php", "first.php": "1", "a.php": "2"})
    project.variables["PHP_INI_SCAN_DIR"] = ":ini"
    assert project.run("php a.php").output == "12"
