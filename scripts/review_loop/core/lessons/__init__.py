"""The lessons files: their format, and whether the lines that each lesson is about are still there.

`lesson.py` has the records. `files.py` finds the files, and `parse.py` builds the records from the text of each.
`interpret.py` joins them and compares their paths with the repository's, with `folders.py` for a folder's own file.
`health.py` then works out each lesson's state with `evidence/`. The commands are in `lessons/`.
"""
