"""The SQLite file that holds a repository's findings, rulings and apprentice sessions."""
