"""`lessons suggest`: finding places where the natural edit is probably wrong, and drafting a lesson for each.

Start at `command.py`. Each `from_*.py` finds candidates in one source, and `ranking.py` chooses among them.
"""
