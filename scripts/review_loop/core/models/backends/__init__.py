"""One file for each back end, which defines `BACKEND` and imports its slow, lazily installed SDK only to connect."""
