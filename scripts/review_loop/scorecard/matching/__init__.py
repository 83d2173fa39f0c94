"""Deciding whether a comment reports what a label describes. Start at `matcher.py`."""
