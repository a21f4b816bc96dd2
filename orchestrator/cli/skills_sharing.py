"""The `skills` commands that take an archive or a model."""
