"""Recognises how a project is set up, checked and formatted. `detection.py` is the way in."""
