"""The commands that change lessons files. Start at `add.py`; `file_set.py` does the reading and writing for all."""
