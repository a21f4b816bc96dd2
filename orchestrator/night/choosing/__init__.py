"""Decides what a night works on."""
