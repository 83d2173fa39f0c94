"""What a change does to a lesson's evidence: it edits the lines, walks around them, or edits their function.

Start at `finder.py`. A walk-around leaves the lines as they are. It gives a name in them another meaning
(`redefined_reads.py`, `arguments.py`), replaces what they define (`replaced_results.py`), keeps them from running
(`bypasses.py`), or stops using them (`last_use.py`). `walk_arounds.py` tries each. That parses files, so `reach.py`
first picks the few pins that need it.
"""
