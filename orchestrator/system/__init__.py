"""The machine and the project: git, processes, files, the config and secrets."""
