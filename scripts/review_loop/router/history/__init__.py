"""What the protected branch's past says about where changes go wrong."""

INDEX_FILE = "history.sqlite"  # The index, in the state folder.
