"""Replaying the protected branch, to see how well the floor, size and the score would have found its faults.

Start at `run.py`.
"""
