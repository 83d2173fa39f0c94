"""Risk from history: a change's score, and the past faults near it.

`lookup.py` is the way in. `file_history.py` gathers what the index knows of each changed file, `score.py` weighs
that, and `assess.py` puts it into words. `command.py` is `review-loop risk`.
"""
