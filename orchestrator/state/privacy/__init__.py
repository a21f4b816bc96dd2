"""Recognises what a private report said, so that it reaches no commit and no pull request."""
