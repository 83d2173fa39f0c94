"""Golden sets: changes with known faults. `cases.py` reads a set, and each `from_*.py` collects cases for one."""
