"""Rules that the hooks share with the rest. It keeps to the standard library of Python 3.9."""
