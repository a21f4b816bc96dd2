"""From a report to a ranked list of priorities."""
