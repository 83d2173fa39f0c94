"""`lessons import`: turning other tools' rules into drafts. Start at `run.py`; each format has a reader of its own."""
