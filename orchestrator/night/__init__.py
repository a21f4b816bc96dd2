"""The whole job, night after night: what to take up, publishing, and tending pull requests."""
