"""The dashboard: figures from the ledger, and the one page that shows them."""
