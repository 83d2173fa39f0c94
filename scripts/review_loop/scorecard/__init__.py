"""Measuring reviewers against changes with known answers.

`review-loop score` starts at `command.py`. It reads a golden set (`golden/`), has each case reviewed (`reviewers/`,
`attempts.py`), splits each review into comments (`comments/`), matches those to the labels (`matching/`, `grading.py`)
and computes the figures (`metrics.py`, `baseline.py`). `trials/` is separate: it tests the skills on a real agent.
"""
