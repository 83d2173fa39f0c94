"""The gate: whether a change has the approvals that its route asks for. Start at `decide.py`."""
