"""`review-loop demo`: builds the repositories in `test-repos/`, and tours the loop on one. Start at `command.py`."""
