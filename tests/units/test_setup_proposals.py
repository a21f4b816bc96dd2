"""What a proposal of `doctor --fix` does to the config's text, and what the user is asked."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.run.setup.proposal import needing_leave, with_proposal
from orchestrator.system.config import Config
from orchestrator.system.errors import InvalidAnswer

EMPTY = Config("claude")


def test_only_the_four_keys_change_and_the_rest_stays_as_it_was_saved():
    text = '\ufeff{\r\n\t"//": "é",\r\n\t"quality-checks": ["a"],\r\n\t"env": {"N": 1}\r\n}\r\n'
    config = replace(EMPTY, quality_checks=("a",), env={"N": "1"})
    long = "x" * 80
    answer = {"qualityChecks": ["b", long], "env": {"M": "2"}, "copyFiles": [], "sandbox": False}
    assert with_proposal(text, config, f"Try:\n```json\n{json.dumps(answer)}\n```") == (
        f'\ufeff{{\r\n\t"//": "é",\r\n\t"quality-checks": [\r\n\t\t"b",\r\n\t\t"{long}"\r\n\t],'
        '\r\n\t"env": {"N": 1, "M": "2"}\r\n}\r\n'
    )


LINES = st.lists(st.text('ab "\\\n{}[],:é', max_size=60), max_size=3)


@given(LINES, LINES, st.sampled_from([None, 2, "\t"]))
def test_the_text_always_reads_as_the_old_config_with_the_proposal(setup, checks, indent):
    old = {"tool": "amp", "setupCommands": ["old"], "jobs": 2}
    answer = {"setupCommands": setup, "qualityChecks": checks}
    config = replace(EMPTY, setup_commands=("old",))
    text = with_proposal(json.dumps(old, indent=indent), config, json.dumps(answer))
    assert json.loads(text) == old | answer


def test_a_value_that_the_agent_saw_masked_is_kept_and_null_removes_one():
    env = {"URL": "postgres://me:hunter22@db/shop", "OLD": "1"}
    answer = {"env": {"URL": "postgres://me:[redacted]@db/shop", "OLD": None}}
    text = with_proposal(json.dumps({"env": env}), replace(EMPTY, env=env), json.dumps(answer))
    assert json.loads(text) == {"env": {"URL": env["URL"]}}


@pytest.mark.parametrize(
    "answer",
    ["No idea.", '{"qualityChecks": "make"}', '{"env": {"T": "ghp_%s"}}' % ("a1" * 18)],
    ids=["prose", "no list", "a secret"],
)
def test_an_unusable_answer_is_sent_back(answer):
    with pytest.raises(InvalidAnswer):
        with_proposal("{}", EMPTY, answer)


OWN = "${COMPOUND_POSTGRES_PORT}"


@pytest.mark.parametrize(
    ("asks", "keys"),
    [
        (True, {"copy_files": (".env",)}),
        (True, {"env": {"DATABASE_URL": "postgres://localhost/shop"}}),
        (True, {"env": {"DATABASE_URL": "postgres:///shop"}}),
        (True, {"env": {"DATABASE_URL": f"postgres://db.example.com:{OWN}/shop"}}),
        (True, {"env": {"BROKER": "kafka:9092"}}),
        (True, {"env": {"DSN": "dbname=shop"}}),
        (True, {"env": {"DB_HOST": "db"}}),
        (True, {"env": {"PGHOST": "localhost"}}),
        (True, {"env": {"PGPORT": "5432"}}),
        (True, {"setup_commands": ("createdb shop",)}),
        (True, {"setup_commands": ("docker compose up -d",)}),
        (True, {"quality_checks": ("REDIS_URL=redis://localhost:6379 npm test",)}),
        (True, {"quality_checks": ("pytest --db postgres://127.0.0.1/shop",)}),
        (False, {"env": {"MODE": "test", "DATABASE_URL": "sqlite:///test.db", "TRANSPORT": "a"}}),
        (False, {"env": {"DATABASE_URL": f"postgresql://shop:x@127.0.0.1:{OWN}/shop"}}),
        (False, {"env": {"PGHOST": "localhost", "PGPORT": OWN}, "setup_commands": ("createdb a",)}),
        (False, {"setup_commands": (f"psql -h 127.0.0.1 -p {OWN} -f schema.sql",)}),
        (False, {"setup_commands": ("compound-service start mysql", "npm run build:test")}),
    ],
)
def test_the_user_is_asked_about_what_reaches_beyond_the_tree(asks, keys):
    new = replace(EMPTY, **keys)
    assert len(list(needing_leave(EMPTY, new))) == asks
    assert list(needing_leave(new, new)) == []


def test_dropping_a_test_databases_address_is_asked_about():
    old = replace(EMPTY, env={"DATABASE_URL": "postgres://localhost/shop_test"})
    assert "drop DATABASE_URL" in next(needing_leave(old, EMPTY))
