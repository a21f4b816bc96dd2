"""Reads and edits source text by its syntax tree. Nothing here opens a file or runs a program."""
