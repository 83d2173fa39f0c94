"""The history index: a SQLite cache of what each past commit did, and which commits were fixes.

`build.py` writes it and `query.py` reads it. It knows a line by a hash of its text, so a fix's lines are found in
today's function without `git blame`, across merges and squashes. Each commit's row holds its ancestors as a few runs
of numbers, so one index answers for any commit in it. It holds no author or committer (R4).
"""

INDEX_FILE = "history.sqlite"  # In the shared state folder.
