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
