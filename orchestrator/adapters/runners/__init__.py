"""Test runners: a result for each test, and a choice of tests, with the command unchanged."""
