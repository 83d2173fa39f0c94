"""Everything read from the protected branch. No other layer reads the rules (R1)."""
