"""A script copies reports that have the shapes of Surefire's and Gradle's. Neither tool runs."""

import pytest

from support.recorded import TinyProject

SUREFIRE = """
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuite name="com.shop.CartTest">
      <properties><property name="java.version" value="21"/></properties>
      <testcase name="adds" classname="com.shop.CartTest"/>
      <testcase name="settles" classname="com.shop.CartTest"><flakyFailure message="x"/></testcase>
      <testcase name="sums" classname="com.shop.CartTest$Empty">
        <failure message="expected: &lt;1&gt;" type="org.opentest4j.AssertionFailedError">at x</failure>
      </testcase>
      <testcase name="links" classname="com.shop.CartTest">
        <error message="Cart.triple()" type="java.lang.NoSuchMethodError"/>
      </testcase>
      <testcase name="later" classname="com.shop.CartTest"><skipped/></testcase>
    </testsuite>
"""  # noqa: E501
GRADLE = """
    <testsuite name="com.shop.CartTest">
      <testcase name="[1] a" classname="com.shop.CartTest"/>
      <testcase name="[1] a" classname="com.shop.CartTest">
        <failure message="java.lang.NullPointerException" type="java.lang.NullPointerException"/>
      </testcase>
    </testsuite>
"""
OTHER = '<testsuites><testcase name="starts" classname="Smoke"/></testsuites>'
JAVA, KOTLIN = "a/src/test/java/com/shop/CartTest.java", "b/src/test/kotlin/com/shop/CartTest.kt"


@pytest.fixture
def project(tmp_path):
    return TinyProject(tmp_path, {"surefire": SUREFIRE, "gradle": GRADLE, "other": OTHER})


def copy(source, target):
    return f"mkdir -p $(dirname {target}); cp {source} {target}; "


def test_reports_are_read_wherever_they_are_written(project):
    project.write({JAVA: "", KOTLIN: "", "a/src/test/java/com/old/CartTest.java": ""})
    run = project.run(
        copy("surefire", "a/target/surefire-reports/TEST-com.shop.CartTest.xml")
        + copy("gradle", "b/build/test-results/test/TEST-com.shop.CartTest.xml")
        + copy("other", "out.xml")
    )
    assert run.outcomes == {
        f"{JAVA}::CartTest::adds": "passed",
        f"{JAVA}::CartTest::settles": "passed",
        f"{JAVA}::CartTest::Empty::sums": "assertion",
        f"{JAVA}::CartTest::links": "missing name",
        f"{JAVA}::CartTest::later": "skipped",
        f"{KOTLIN}::CartTest::[1] a": "passed",
        f"{KOTLIN}::CartTest::[1] a #2": "crash",
        "Smoke::starts": "passed",
    }
    assert run.cases[f"{JAVA}::CartTest::Empty::sums"].message == "expected: <1>\nat x"
    assert not any(case.selectable for case in run.cases.values())


def test_only_a_report_of_this_run_counts(project):
    project.write({"stale.xml": OTHER, "tracked.xml": OTHER})
    project.run_plainly("git add tracked.xml; touch -t 202001010000 stale.xml tracked.xml")
    line = "touch tracked.xml; " + copy("other", "node_modules/a/report.xml")
    assert project.run(line + copy("other", "target/test-classes/sample.xml")).cases == {}
    assert project.run("cp other stale.xml").outcomes == {"Smoke::starts": "passed"}


@pytest.mark.parametrize(
    "line",
    [
        "head -c 400 surefire > a.xml",
        "mkfifo a.xml",
        "ln -s other a.xml",
        "cp other a.xml; dd if=/dev/null of=a.xml bs=1 seek=200000000",
        "sed s/UTF-8/unknown/ surefire > a.xml",
        "sed 's/<testsuite /&package=\"org.eslint\" /' gradle > a.xml",
    ],
)
def test_a_damaged_report_or_a_linters_gives_no_results(project, line):
    run = project.run(line)
    assert (run.status, run.cases) == (0, {})
