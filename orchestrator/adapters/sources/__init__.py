"""Where work is reported: issues, CI, Sentry, and any command."""
