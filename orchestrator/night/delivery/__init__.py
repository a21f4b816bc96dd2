"""Takes one priority from its branch to its pull request."""
