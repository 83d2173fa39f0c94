"""Following a lesson's pinned lines through edits, moves and reformatting. Start at `tracker.py`.

A *row* is a line without anything that a formatter may add or remove, and a *skeleton* is rows joined, so a search
for pinned lines is one `bytes.find`. A hit is confirmed by its tokens, and its surroundings tell it from a *twin*:
identical code elsewhere. No history is walked, so a check is much quicker than blame.
"""
