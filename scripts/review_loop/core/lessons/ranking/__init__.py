"""How much a lesson bears on a change or a question, judged by names, words and paths alone.

Start at `bearing.py`. `scores.py` orders the lessons, `links.py` says why one is near, and `strength.py` whether
to show it. `questions.py` is the search.
"""
