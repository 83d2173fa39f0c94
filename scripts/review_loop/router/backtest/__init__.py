"""Replaying history, to see how well the floor, size and the score would have found faults. Start at `run.py`."""
