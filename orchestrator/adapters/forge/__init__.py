"""The remote that takes the push, and the forge that takes the pull request."""
