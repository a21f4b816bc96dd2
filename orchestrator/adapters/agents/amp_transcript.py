"""Reading Amp's events. Written from its manual; never run against the service."""

from dataclasses import replace

from orchestrator.adapters.agents.claude_transcript import ClaudeTranscript
from orchestrator.adapters.agents.failures import trouble_in
from orchestrator.adapters.agents.protocol import Reply, Trouble
from orchestrator.system.process import Finished


class AmpTranscript(ClaudeTranscript):
    """Amp's events follow Claude Code's, without the fields that classify a failure."""

    def reply(self, finished: Finished) -> Reply:
        reply = super().reply(finished)
        if reply.trouble in (Trouble.FAILED, Trouble.CANNOT_START):
            return replace(reply, trouble=trouble_in(reply.text, reply.trouble))
        return reply
