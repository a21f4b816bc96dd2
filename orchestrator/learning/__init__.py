"""What compound keeps from one run to the next: skills that earn trust, and lessons."""
