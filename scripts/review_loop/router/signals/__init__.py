"""Signals: what a change does, how far it reaches and whether it can be undone, read from the change itself.

Start with `inspection.py`, which lists the detectors. Each detector is one file, and reads the parsed files that
`edits.py` provides. What differs between languages is in `core/languages`.
"""
