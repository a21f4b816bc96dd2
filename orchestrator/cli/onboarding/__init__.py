"""What a new user meets first: `init`, `doctor` and `demo`."""
