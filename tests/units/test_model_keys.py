"""How a provider's key reaches its API, which is a loopback server here."""

import pytest

from orchestrator.adapters.models.protocol import KeyRefused
from orchestrator.adapters.models.providers import configured_models
from support.models import chat_reply


def ask(server, provider, key):
    variables = {f"{provider}_API_KEY": key, f"{provider}_BASE_URL": server.url}
    (model,) = configured_models(variables, None)
    return model.complete("Is it so?", {}, on_timeout=print)


def test_a_login_in_netrc_does_not_replace_the_key(serve, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password for-something-else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = serve(lambda request: chat_reply("Yes."))
    ask(server, "OPENAI", "dummy")
    assert server.requests[0].headers["authorization"] == "Bearer dummy"


@pytest.mark.parametrize("provider", ["OPENAI", "ANTHROPIC"])
@pytest.mark.parametrize("key", ["“dummy”", "dum\u200bmy", "dum\nmy"])
def test_a_key_that_was_pasted_wrongly_is_named_and_not_sent(serve, provider, key):
    server = serve(lambda request: chat_reply("Yes."))
    with pytest.raises(KeyRefused, match=f"{provider}_API_KEY holds a character"):
        ask(server, provider, key)
    assert server.requests == []
