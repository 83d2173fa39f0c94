"""What a change does to a lesson's evidence: it edits the lines, walks around them, or edits their function.

Start at `finder.py`. A walk-around leaves the lines as they are, and gives a name in them another meaning
(`redefinitions.py`), keeps them from running (`bypasses.py`), or stops using them (`last_use.py`).
"""
