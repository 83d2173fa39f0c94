"""Where a bug can be planted in a syntax tree, and how to learn whether a test runs that place."""
