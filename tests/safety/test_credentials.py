"""What counts as a credential, and what is only a word."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.system import redaction
from orchestrator.system.redaction import find_secrets, redact, redact_output, remember_secrets


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(redaction, "_known", {})
    monkeypatch.setattr(redaction, "_dummy_tests", [])


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASS", "hunter2", "hunter2"),
        ("MYSQL_PWD", "Tr0ub4dor", "Tr0ub4dor"),
        ("PGPASSWORD", "xkqjwpzm", "xkqjwpzm"),
        ("DBPASS_PROD", "48392017", "48392017"),
        ("DB_PASS_RO", "Xk29fjq0", "Xk29fjq0"),
        ("DB_PASSWORD", ".Xk29fjq0zzAb", ".Xk29fjq0zzAb"),
        ("ENCRYPTION_KEY", "qWeRtYuIoPaSdF", "qWeRtYuIoPaSdF"),
        ("BUNDLE_GEMS__EXAMPLE", "me:g3ms-x", "me:g3ms-x"),
        ("MAVEN_OPTS", "-Xmx1g -Dhttp.proxyPassword=Zq81hd -Da=b", "Zq81hd"),
        ("PIP_INDEX_URL", "https://tok3nTok3nTok3n12@index.example/simple", "tok3nTok3nTok3n12"),
        ("smtp_pw", "mail-me!", "mail-me!"),
        ("DATABASE_URL", "postgres://app:w1nter@db/shop", "w1nter"),
        ("DATABASE_URL", "postgres://app:p%40ss-9@db/shop", "p@ss-9"),
        ("DATABASE_URL", "postgres://app:a/b@c#9z@db/shop", "a/b@c#9z"),
        ("REDIS_URL", "redis://:r3dis-x@cache:6379", "r3dis-x"),
        ("JDBC", "jdbc:mysql://db/shop?user=app&password=j4va-x&ssl=1", "j4va-x"),
        ("CONNECTION", "Server=db;Password=d0tnet-x;", "d0tnet-x"),
        ("DB_PASS", 'grü"ße-7', json.dumps('grü"ße-7')[1:-1]),
    ],
)
def test_a_credential_is_masked_and_found(name, value, secret):
    remember_secrets({name: value})
    for line in ("login {} failed", "mysql -p{}", "a\\n{}", "\x1b[31m{}\x1b[0m", "x_{}"):
        assert redact(line.format(secret)) == line.format("[redacted]")
        assert any(find_secrets(line.format(secret)))


@pytest.mark.parametrize(
    ("name", "value"),
    [("DB_PASS", "postgres"), ("MYSQL_PWD", "Password"), ("PGPASSWORD", "123456"),
     ("TOKEN_ALGORITHM", "HS256-x"), ("MAX_TOKENS", "12800000"), ("PWD", "/no/such/Folder1"),
     ("OLDPWD", "/no/such/Folder1"), ("SSH_ASKPASS", "ssh-askpass2"), ("BYPASS", "cache-2"),
     ("TOKENIZER_MODEL", "bert-base-uncased"), ("JWT_TOKEN_ISSUER", "https://shop.example"),
     ("SECRET_BACKEND", "secretsmanager"), ("CACHE_KEY", "shop-cache-v1"),
     ("AUTH_DOMAIN", "shop.auth0.example"), ("DATABASE_URL", "postgres://postgres:postgres@db/x"),
     ("SITE", "http://localhost:3000/users/@ann1234"), ("PASSENGER_COUNT", "twelve-or-more")],
)  # fmt: skip
def test_an_ordinary_value_is_left_alone(name, value):
    remember_secrets({name: value})
    assert redact(value) == value


def test_a_short_password_does_not_garble_a_longer_word():
    remember_secrets({"DB_PASS": "abc123"})
    assert redact("commit 9fabc1234 has abc123") == "commit 9fabc1234 has [redacted]"


def test_what_is_passed_on_purpose_and_looks_random_is_a_credential_by_any_name():
    remember_secrets({"LICENCE": "q8Zr2Lw9Xv4Kp7Nd", "REGION": "europe-west-1-zone-b"}, passed=True)
    assert redact("q8Zr2Lw9Xv4Kp7Nd europe-west-1-zone-b") == "[redacted] europe-west-1-zone-b"


@pytest.mark.parametrize(
    ("password", "is_refused"),
    [("Zk29xQ7p", True), ("s3cr3t-prod", True), ("p@ss-w0rd", True), ("postgres", False),
     ("password123", False), ("${DB_PASSWORD}", False), ("<password>", False), ("%s", False),
     ("{password}", False), ("YOUR_PASSWORD", False), ("change-me-please", False),
     ("********", False), ("guest123", False), ("wrongPassword", False), ("$3cr3tPw99Zx", True)],
)  # fmt: skip
def test_a_password_in_a_url_is_always_masked_and_refused_unless_it_stands_in(password, is_refused):
    for url in ("pg://app:{}@db/x", "jdbc:pg://db/x?password={}&ssl=1"):
        assert redact_output(url.format(password)) == url.format("[redacted]")
        assert any(find_secrets(url.format(password))) == is_refused


@pytest.mark.parametrize(
    "text", ["http://localhost:3000?to=ann@shop.example", '["http://a:80","b@c.example"]']
)
def test_a_port_is_no_password(text):
    assert redact_output(text) == text


def test_code_that_only_looks_like_a_query_is_not_refused():
    assert not any(find_secrets("x = 1;password=getPassword2()"))


@given(st.text("abXY019!$%*+-.:=@_~", min_size=1, max_size=40))
def test_no_password_survives_in_a_url(password):
    assert redact_output(f"at pg://app:{password}@db/x.") == "at pg://app:[redacted]@db/x."
