"""The one door to running code under review (R12)."""
