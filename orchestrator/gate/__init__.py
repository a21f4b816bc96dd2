"""Decides, by running things in a tree that the agent never touches, whether work is accepted."""
