"""Confines commands with the operating system's own means: Landlock, or Seatbelt on macOS."""
