"""The one tokeniser of the skills and the memory."""

import pytest

from orchestrator.learning.words import asked, indexed, stems


@pytest.mark.parametrize("forms", ["retry retries retried", "migrate migrations", "cache caching"])
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(stems(forms)) == 1


@pytest.mark.parametrize("pair", ["containers contains", "important imports", "positive position"])
def test_words_that_only_look_related_stay_apart(pair):
    assert len(stems(pair)) == 2


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("getUserNames", "the user name"),
        ("Cafés", "cafe"),
        ("数据库迁移", "迁移"),
        ("It is so", "is"),
    ],
)
def test_what_is_asked_for_is_among_what_was_indexed(text, query):
    assert set() < set(asked(query)) <= set(indexed(text))
