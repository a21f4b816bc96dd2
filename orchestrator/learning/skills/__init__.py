"""The skill ladder and its store. docs/skills.md has the rules, docs/formats.md the files."""
