"""`lessons import`: turning other tools' rules into drafts. Start at `command.py`; each format has its own reader."""
