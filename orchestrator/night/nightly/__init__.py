"""Night after night: what to take up, tending open pull requests, and what became of them."""
