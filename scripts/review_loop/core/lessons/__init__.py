"""The lessons file: its format, and whether the lines that each lesson is about are still there.

`lesson.py` has the records, and `parse.py` builds them from text. `interpret.py` then compares scopes with the
repository's files, and `health.py` works out each lesson's state with `evidence/`. The commands are in `lessons/`.
"""
