"""The ledger: the SQLite file that holds a clone's reviews, findings, rulings and apprentice sessions.

Features open it through `database.py`, and `migrations.py` has its tables. A hook imports this package without
site-packages, so it uses only the standard library.
"""
