"""Findings: checking them, holding them against the lessons, and keeping them in the ledger."""
