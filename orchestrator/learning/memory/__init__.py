"""What was learned: distilled from logs, journals and notes, indexed, and given back in briefs."""
