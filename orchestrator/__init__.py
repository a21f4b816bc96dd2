"""The code behind the `compound` command. Internal: the commands and files are the interface."""

__version__ = "0.1.0"
