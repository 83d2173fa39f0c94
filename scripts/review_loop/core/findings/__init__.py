"""Findings from any reviewer: their records, validation, matching and storage. Start with `finding.py`."""
