"""`review-loop ledger`: showing the record of reviews, and recording the defects that they missed."""
