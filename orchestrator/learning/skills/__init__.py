"""The skill ladder and its store. docs/skills.md describes the rules and the files."""
