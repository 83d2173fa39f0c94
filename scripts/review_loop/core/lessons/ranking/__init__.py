"""How much a lesson bears on a change or a question, judged by names, words and paths alone.

Start at `scores.py`, which compares lessons with a change. `strength.py` says whether one is near enough to show, and
`links.py` says why. `questions.py` is the search.
"""
