"""The second opinion: a fresh agent reviews the done tasks, and the gate runs what it claims."""
