"""Real repositories, real programs and loopback servers for the tests."""
