"""Private trees outside the user's checkout, each with its own environment."""
