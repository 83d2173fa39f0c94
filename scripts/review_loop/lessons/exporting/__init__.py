"""`lessons export`: writing the active lessons into other review tools' files. Start at `command.py`.

An export is first a plan of each file's whole text. Writing and `--check` differ only in what they do with it.
"""
