"""Runs `compound run` every night: by launchd, by a systemd user timer, or on GitHub Actions."""
