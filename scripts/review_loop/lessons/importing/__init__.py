"""`lessons import`: one reader for each kind of file."""
