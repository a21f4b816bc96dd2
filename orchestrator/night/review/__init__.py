"""Follows our pull requests on the forge: syncs their state, repairs them and learns from them."""
