"""The `lessons` commands: looking lessons up, checking and editing them, and drafting them from other sources.

Start at `command.py`. The file's format and its evidence are in `core/lessons`.

- `view.py` and `check.py` read the lessons, and `editing/` changes them.
- `override.py` turns a rejected finding into a lesson, and `own_words.py` takes the why from a person.
- `suggestions/` and `importing/` make drafts, which wait in `drafts/` for a person.
- `exporting/` writes the lessons into other review tools' files.
"""
