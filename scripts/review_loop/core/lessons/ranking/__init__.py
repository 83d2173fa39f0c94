"""How much a lesson bears on a change or a question, judged by names, words and paths alone.

Start at `scores.py`, which orders the lessons. `links.py` says why one is near, and whether that is worth showing.
"""
