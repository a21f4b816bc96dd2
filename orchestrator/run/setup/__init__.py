"""Shows whether a config works in a fresh tree, and has the agent mend one that does not."""
