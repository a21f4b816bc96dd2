"""The tests and settings of each detected stack are protected."""

import pytest

from orchestrator.core.protected import JudgingFiles, checking_part, lines_by_heading


@pytest.mark.parametrize(
    "judge, source",
    [
        ("app/OrderTest.php", "app/Order.php"),
        ("phpunit.xml.dist", "config/app.php"),
        ("spec/rails_helper.rb", "app/helpers/rails.rb"),
        ("app/src/integrationTest/kotlin/Data.kt", "app/src/main/kotlin/Data.kt"),
        ("Tests/AppTests/Support.swift", "Sources/App/Support.swift"),
        (".gitlab-ci.yml", "config/gitlab.yml"),
    ],
)
def test_what_judges_is_told_from_the_source(judge, source):
    files = JudgingFiles([])
    assert files.covers(judge) and not files.covers(source)


def test_of_composer_json_the_scripts_count_and_the_dependencies_do_not():
    texts = ('{"require": {"a": "1"}}', '{"require": {"b": "1"}}', '{"scripts": {"test": "true"}}')
    old, upgraded, muted = (checking_part("composer.json", t, lines_by_heading) for t in texts)
    assert old == upgraded != muted


POM = """<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"><version>1</version>{}</project>"""
GRADLE = "plugins {{ java }}\ndependencies {{\n{}\n}}\n"
SWIFT = 'Package(name: "A", {}targets: [.target(name: "A"), .testTarget(name: "T"{})])'
NO_TESTS = "<build><plugins><plugin><configuration><skip>true</skip></configuration></plugin>"


@pytest.mark.parametrize(
    ("name", "layout", "additions", "matters"),
    [
        ("pom.xml", POM, ["<dependencies><dependency/></dependencies><!-- Why. -->"], False),
        ("pom.xml", POM, ["<properties><gson.version>2</gson.version></properties>"], False),
        ("pom.xml", POM, ["<properties><skipTests>true</skipTests></properties>"], True),
        ("pom.xml", POM, [NO_TESTS + "</plugins></build>"], True),
        ("pom.xml", POM, [NO_TESTS], True),
        ("build.gradle", GRADLE, ['  implementation "a:b:${c}"\r\n  // Why.'], False),
        ("build.gradle.kts", GRADLE, ["testImplementation(libs.junit)"], False),
        ("build.gradle", GRADLE, ["api 'a:b:1'; test.enabled = false"], True),
        ("build.gradle.kts", GRADLE, ["}\ntasks.test { ignoreFailures = true"], True),
        (
            "Package.swift",
            SWIFT,
            ['dependencies: [\n.package(url: "https://a.test", .exact("1.0.0")),\n], ', ""],
            False,
        ),
        ("Package.swift", SWIFT, ["", ', exclude: ["CartTests.swift"]'], True),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_of_a_build_file_all_counts_but_the_dependencies(name, layout, additions, matters):
    assert JudgingFiles([]).settings.match(f"app/{name}")
    texts = (layout.format("", ""), layout.format(*additions))
    old, new = (checking_part(name, text, lines_by_heading) for text in texts)
    assert (old != new) is matters
