"""The rules of review, all read from the tip of the protected branch and nowhere else (R1). Start at `policy.py`."""
