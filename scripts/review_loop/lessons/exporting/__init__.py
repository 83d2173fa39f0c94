"""`lessons export`: writing the active lessons into other review tools' files. Start at `command.py`.

An export first plans each file's whole text. It then writes that text or, with `--check`, only compares it.
"""
