"""Draft lessons, suggested or imported, which wait for a person to confirm or dismiss them. Start at `store.py`."""
