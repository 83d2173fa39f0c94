"""The dashboard: how the reviewers have done, from the ledger, as a page, a CSV table or JSON.

Start at `figures`, which gathers everything that is shown from one pass over the ledger (`history`).
"""
