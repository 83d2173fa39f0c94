"""The reviewers that can be scored, one in each file. `interface.py` says what a reviewer is given and returns."""
