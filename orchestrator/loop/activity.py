"""Follows an agent's output while it works."""

from orchestrator.agents.protocol import Agent, Transcript
from orchestrator.journal import Journal
from orchestrator.process import LineReader


def following(
    journal: Journal, subject: str, agent: Agent, transcript: Transcript
) -> LineReader | None:
    """`subject` is the task's id, or else the phase."""
    return transcript.feed if agent.streams else None
