"""Risk from history: a change's score, and the past faults near it. Start at `lookup.py`.

`file_history.py` gathers what the index knows of each changed file, and `score.py` weighs and explains that. The score
only orders changes. `router/decide_level.py` sets the level, and uses the score only if the config has thresholds.
"""
