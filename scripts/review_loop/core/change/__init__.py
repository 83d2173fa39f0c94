"""The change under review: which files differ between two snapshots, and in which lines."""
