"""`compound loop --prompt`: the rules of `session`, with a fresh agent in a private tree."""
