"""Moving records between ledgers: export, import, and joining what a sandbox wrote to the shared state."""
