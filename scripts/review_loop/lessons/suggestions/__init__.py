"""`lessons suggest`: finding places where the natural edit is probably wrong, and drafting a lesson for each.

Each `from_*.py` finds *candidates* in one source: places that may need a lesson, each with a weight. `ranking.py`
merges those at one place and picks the best, which are the *suggestions* that the user sees. Each suggestion is saved
as a *draft* (see `drafts/`), which becomes a lesson only when a person gives its why. Start at `command.py`.
"""
