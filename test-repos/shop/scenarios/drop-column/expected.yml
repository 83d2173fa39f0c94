about: A migration drops a column.
