"""Other tools' files: their rules come in as drafts, and our lessons go out to them."""
