"""What a change does, how far it reaches and whether it can be undone, read from the change itself."""
