"""The skill store's part in a session: what the agent is given, and what the store is told."""
