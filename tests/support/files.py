"""Writes a small project into a folder."""

import json
import textwrap


def write_files(root, files):
    """Text loses its indentation, and a dict is written as JSON."""
    for name, content in files.items():
        text = json.dumps(content) if isinstance(content, dict) else textwrap.dedent(content)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
