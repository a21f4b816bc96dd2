"""Model APIs, for the questions that need no agent."""
