"""What compound stores and reads again: plans, journals and the records of pull requests."""
