"""An agent written with the protocol's SDK. For each prompt it asks to run the test's script.

The script's stdout is its answer. One that fails prints the JSON of the error to answer with.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from acp import RequestError, run_agent, schema

OUT = Path(os.environ["OUT"])


class ScriptedAgent:
    model = "small"

    def on_connect(self, client):
        self.client = client

    async def initialize(self, **given):
        return schema.InitializeResponse(protocol_version=1)

    async def new_session(self, cwd, **given):
        if (OUT / "logged out").exists():
            raise RequestError.auth_required()
        self.cwd = cwd
        return schema.NewSessionResponse(session_id="s", config_options=self.options())

    def options(self):
        offered = [{"value": name, "name": name} for name in ("small", "large")]
        fields = {"id": "brain", "name": "Model", "category": "model", "type": "select"}
        return [fields | {"currentValue": self.model, "options": offered}]

    async def set_config_option(self, value, **given):
        if value not in ("small", "large"):
            raise RequestError.invalid_params({"model": value})
        self.model = value
        return schema.SetSessionConfigOptionResponse(config_options=self.options())

    async def prompt(self, prompt, **given):
        call = {"tool_call_id": "1", "title": "the script", "kind": "execute"}
        await self.update(schema.ToolCallStart(**call))
        kinds = ("allow_always", "allow_once", "reject_once")
        answer = await self.client.request_permission(
            session_id="s",
            tool_call=schema.ToolCallUpdate(tool_call_id="1"),
            options=[schema.PermissionOption(option_id=k, name=k, kind=k) for k in kinds],
        )
        text = self.run(prompt[0].text) if answer.outcome.option_id == "allow_once" else "Refused."
        for start in range(0, len(text), 7):
            piece = schema.TextContentBlock(text=text[start : start + 7])
            await self.update(schema.AgentMessageChunk(content=piece))
        cost = schema.Cost(amount=0.25, currency="USD")
        await self.update(schema.UsageUpdate(used=1, size=9, cost=cost))
        return schema.PromptResponse(stop_reason="end_turn")

    def run(self, prompt):
        done = subprocess.run(
            ["bash", OUT / "agent/agent"],
            input=prompt,
            cwd=self.cwd,
            env=os.environ | {"CHOSEN_MODEL": self.model, "ARGUMENTS": " ".join(sys.argv[1:])},
            stdout=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            raise RequestError(**json.loads(done.stdout))
        return done.stdout

    async def update(self, update):
        await self.client.session_update(session_id="s", update=update)


asyncio.run(run_agent(ScriptedAgent()))
