"""Following a lesson's pinned lines through edits, moves and reformatting. Start at `tracker.py`.

Lines are found by their skeleton: the text without anything that a formatter may add or remove, so a search is one
`bytes.find`. Tokens are made only to confirm a candidate, and its surroundings tell it from a twin, which is an
identical piece of code elsewhere. No history is walked, so a check is much quicker than blame.
"""
