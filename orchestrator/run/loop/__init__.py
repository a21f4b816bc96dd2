"""Works through a plan: one fresh agent for each attempt, one commit for each accepted task."""
