"""A review as text, as JSON and as SARIF. Start with `report.py`."""
