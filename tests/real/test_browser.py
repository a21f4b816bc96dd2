"""A `verify` in real Chromium, through the real gate. The agent is scripted."""

import shutil
import tempfile

import pytest

from support.tools import ROOT, npm_program, system_program


@pytest.fixture
def basket(repo):
    repo.install("agent-browser", npm_program("agent-browser"))
    repo.env["AGENT_BROWSER_EXECUTABLE_PATH"] = str(system_program("chromium"))
    repo.git("rm", "-rq", ".")
    shutil.copytree(ROOT / "examples/browser", repo.root, dirs_exist_ok=True)
    repo.commit()
    repo.branch = "compound/add-one-mug"
    with tempfile.TemporaryDirectory() as short:  # This home's path is too long for a socket.
        repo.env["AGENT_BROWSER_SOCKET_DIR"] = short
        yield repo


def test_the_examples_verify_fails_before_the_fix_and_passes_after(basket):
    basket.compound("run")
    assert basket.states() == {"T-001": "proven"}
    logs = "".join(path.read_text(errors="replace") for path in basket.state_files())
    assert "#quantity: expected '2', but saw '11'" in logs  # The parent fails for the right reason.
    assert "#total: expected '$16.00', but saw '$8.00'" in logs  # So does the half-done fix.
    assert "stepUp();\n  showTotal();" in basket.show("site/basket.js")
