"""The public agent CLIs' own streams give the steps. Their models are scripted loopback servers."""

import json

from support.models import anthropic_reply, claude_variables, codex_reply, text, tool, turns_taken
from support.repo import task
from support.tools import npm_program


def steps_of_a_run(repo):
    repo.plan(task("T-1", verify=["test -e note.txt"]))
    repo.compound("loop")
    return repo.compound("logs", "T-1").stdout.partition("---- Steps ----")[2].partition("----")[0]


def test_claude_code(repo, serve):
    turns = [tool("Bash", command="ls tests"), tool("Write", file_path="note.txt", content="Hi\n")]
    turns.append(text("It is written."))
    server = serve(lambda request: anthropic_reply(request, turns[turns_taken(request)]))
    repo.install("claude", npm_program("claude"))
    repo.configure(tool="claude", agentCommand=None, passEnv=["ANTHROPIC_API_KEY"])
    repo.env |= claude_variables(server)
    steps = [line.split(" ", 1)[1] for line in steps_of_a_run(repo).strip().splitlines()]
    assert steps == ["Bash ls tests", "Write note.txt", "It is written."]


def test_codex(repo, serve):
    def respond(request):
        if "function_call_output" in json.dumps(request.body["input"]):
            content = [{"type": "output_text", "text": "It is written."}]
            return codex_reply({"type": "message", "role": "assistant", "content": content})
        call = {"type": "function_call", "call_id": "c", "name": "exec_command"}
        return codex_reply(call | {"arguments": '{"cmd": "touch note.txt", "login": false}'})

    repo.install("codex", npm_program("codex"))
    repo.configure(tool="codex", agentCommand=None)
    repo.env["DUMMY_KEY"] = "dummy"
    settings = (
        'model = "loopback"\nmodel_provider = "loopback"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n"
        f'[model_providers.loopback]\nname = "loopback"\nbase_url = "{serve(respond).url}/v1"\n'
        'wire_api = "responses"\nenv_key = "DUMMY_KEY"\n'
    )
    repo.write({repo.home / ".codex/config.toml": settings})
    steps = steps_of_a_run(repo)
    assert "Run " in steps and "touch note.txt" in steps and "It is written." in steps
