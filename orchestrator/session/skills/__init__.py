"""The skill store's part in a session: what is injected, and what the session tells the store.

`sieve` and what it imports run on every event, so they do without `json`, `re` and `pathlib`.
"""
