"""The commands that change the lessons file. Start at `add.py`; `file.py` does the reading and writing for all."""
