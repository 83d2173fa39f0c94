"""The SQLite file that holds a repository's reviews, findings, rulings and apprentice sessions."""
