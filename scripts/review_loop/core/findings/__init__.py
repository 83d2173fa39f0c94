"""Findings from any reviewer: their records, checking them against the code and the lessons, and storing them.

Start with `finding.py`.
"""
