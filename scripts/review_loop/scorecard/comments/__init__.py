"""Splitting a review, in whatever form it came, into separate comments. Start at `parse.py`."""
