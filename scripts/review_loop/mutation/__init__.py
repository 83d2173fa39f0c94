"""Planting small bugs in the changed lines, to learn what the tests would notice."""
